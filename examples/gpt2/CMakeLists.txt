find_library(pcre2 pcre2-8 REQUIRED)

add_executable(gpt2 config.c input.c main.c model.c network.c options.c tokenizer.c weights.c)
target_link_libraries(gpt2 tenzr_static ${TENZR_JANSSON_LIBRARY} ${pcre2})

# tests/examples/gpt2_test.sh finds these beside the example.
if(TENZR_TESTS)
    foreach(name gpt2_tiny gpt2_plain)
        add_executable(${name} ${PROJECT_SOURCE_DIR}/tests/examples/${name}.c)
        target_link_libraries(${name} tenzr_static)
    endforeach()
endif()
