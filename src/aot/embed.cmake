# Writes OUTPUT, a C table of the files in the list FILES, which are named from the folder ROOT.
set(table "#include \"aot/carried.h\"\n\nconst carried_file carried_files[] = {\n")
foreach(path ${FILES})
    file(READ ${ROOT}/${path} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(REGEX REPLACE "^(src|include)/" "" name ${path})
    string(APPEND table "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${table}    {0},\n};\n")
