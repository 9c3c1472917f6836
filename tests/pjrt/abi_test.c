/* Tenzr's declarations against the header that comes with the plugin. */
#include "pjrt/abi.h"
#include "suite.h"

#include <pjrt_c_api.h>

#define MEMBER_SIZE(type, member) sizeof(((type *)NULL)->member)
#define SAME_AS(ours, member, theirs, namesake)                                                              \
    do {                                                                                                     \
        assert_int_equal(offsetof(ours, member), offsetof(theirs, namesake));                                \
        assert_int_equal(MEMBER_SIZE(ours, member), MEMBER_SIZE(theirs, namesake));                          \
    } while (0)
#define SAME(ours, theirs, member) SAME_AS(ours, member, theirs, member)
#define SLOT(slot, function)                                                                                 \
    assert_int_equal(offsetof(pjrt_table, functions[slot]), offsetof(PJRT_Api, function));                   \
    assert_in_range(sizeof(function##_Args), sizeof(pjrt_head), PJRT_BLOCK_BYTES)

/* NOLINTBEGIN(bugprone-sizeof-expression): the sizes of pointers are what is compared */
TEST(each_function_is_in_its_slot) {
    SAME_AS(pjrt_table, major_version, PJRT_Api, pjrt_api_version.major_version);
    SAME_AS(pjrt_table, minor_version, PJRT_Api, pjrt_api_version.minor_version);
    SLOT(SLOT_ERROR_DESTROY, PJRT_Error_Destroy);
    SLOT(SLOT_ERROR_MESSAGE, PJRT_Error_Message);
    SLOT(SLOT_ERROR_CODE, PJRT_Error_GetCode);
    SLOT(SLOT_INITIALIZE, PJRT_Plugin_Initialize);
    SLOT(SLOT_EVENT_DESTROY, PJRT_Event_Destroy);
    SLOT(SLOT_EVENT_AWAIT, PJRT_Event_Await);
    SLOT(SLOT_CLIENT_CREATE, PJRT_Client_Create);
    SLOT(SLOT_CLIENT_DESTROY, PJRT_Client_Destroy);
    SLOT(SLOT_PLATFORM_NAME, PJRT_Client_PlatformName);
    SLOT(SLOT_DEVICES, PJRT_Client_AddressableDevices);
    SLOT(SLOT_COMPILE, PJRT_Client_Compile);
    SLOT(SLOT_FROM_HOST, PJRT_Client_BufferFromHostBuffer);
    SLOT(SLOT_DEVICE_ID, PJRT_DeviceDescription_Id);
    SLOT(SLOT_DEVICE_KIND, PJRT_DeviceDescription_Kind);
    SLOT(SLOT_DESCRIPTION, PJRT_Device_GetDescription);
    SLOT(SLOT_EXECUTABLE_DESTROY, PJRT_LoadedExecutable_Destroy);
    SLOT(SLOT_EXECUTE, PJRT_LoadedExecutable_Execute);
    SLOT(SLOT_BUFFER_DESTROY, PJRT_Buffer_Destroy);
    SLOT(SLOT_TO_HOST, PJRT_Buffer_ToHostBuffer);
    SLOT(SLOT_PIN, PJRT_Client_DmaMap);
    SLOT(SLOT_UNPIN, PJRT_Client_DmaUnmap);
}

TEST(the_constants_agree) {
    assert_int_equal(CODE_INVALID_ARGUMENT, PJRT_Error_Code_INVALID_ARGUMENT);
    assert_int_equal(CODE_NOT_FOUND, PJRT_Error_Code_NOT_FOUND);
    assert_int_equal(CODE_RESOURCE_EXHAUSTED, PJRT_Error_Code_RESOURCE_EXHAUSTED);
    assert_int_equal(CODE_UNIMPLEMENTED, PJRT_Error_Code_UNIMPLEMENTED);
    assert_int_equal(VALUE_STRING, PJRT_NamedValue_kString);
    assert_int_equal(VALUE_INTEGER, PJRT_NamedValue_kInt64);
    assert_int_equal(VALUE_FLOAT, PJRT_NamedValue_kFloat);
    assert_int_equal(VALUE_BOOL, PJRT_NamedValue_kBool);
    assert_int_equal(IMMUTABLE_UNTIL_TRANSFERRED, PJRT_HostBufferSemantics_kImmutableUntilTransferCompletes);
    assert_int_equal(0, PJRT_Buffer_MemoryLayout_Type_Tiled);
    assert_int_equal(ELEMENT_PRED, PJRT_Buffer_Type_PRED);
    assert_int_equal(ELEMENT_S8, PJRT_Buffer_Type_S8);
    assert_int_equal(ELEMENT_S16, PJRT_Buffer_Type_S16);
    assert_int_equal(ELEMENT_S32, PJRT_Buffer_Type_S32);
    assert_int_equal(ELEMENT_S64, PJRT_Buffer_Type_S64);
    assert_int_equal(ELEMENT_U8, PJRT_Buffer_Type_U8);
    assert_int_equal(ELEMENT_U16, PJRT_Buffer_Type_U16);
    assert_int_equal(ELEMENT_U32, PJRT_Buffer_Type_U32);
    assert_int_equal(ELEMENT_U64, PJRT_Buffer_Type_U64);
    assert_int_equal(ELEMENT_F16, PJRT_Buffer_Type_F16);
    assert_int_equal(ELEMENT_F32, PJRT_Buffer_Type_F32);
    assert_int_equal(ELEMENT_F64, PJRT_Buffer_Type_F64);
    assert_int_equal(ELEMENT_BF16, PJRT_Buffer_Type_BF16);
    assert_int_equal(ELEMENT_C64, PJRT_Buffer_Type_C64);
    assert_int_equal(ELEMENT_C128, PJRT_Buffer_Type_C128);
}

TEST(one_struct_serves_every_question) {
    SAME_AS(pjrt_about, subject, PJRT_Error_Destroy_Args, error);
    SAME_AS(pjrt_about, subject, PJRT_Error_Message_Args, error);
    SAME_AS(pjrt_about, pointer, PJRT_Error_Message_Args, message);
    SAME_AS(pjrt_about, count, PJRT_Error_Message_Args, message_size);
    SAME_AS(pjrt_about, subject, PJRT_Error_GetCode_Args, error);
    SAME_AS(pjrt_about, number, PJRT_Error_GetCode_Args, code);
    SAME_AS(pjrt_about, subject, PJRT_Event_Destroy_Args, event);
    SAME_AS(pjrt_about, subject, PJRT_Event_Await_Args, event);
    SAME_AS(pjrt_about, subject, PJRT_Client_Destroy_Args, client);
    SAME_AS(pjrt_about, subject, PJRT_Client_PlatformName_Args, client);
    SAME_AS(pjrt_about, pointer, PJRT_Client_PlatformName_Args, platform_name);
    SAME_AS(pjrt_about, count, PJRT_Client_PlatformName_Args, platform_name_size);
    SAME_AS(pjrt_about, subject, PJRT_Client_AddressableDevices_Args, client);
    SAME_AS(pjrt_about, pointer, PJRT_Client_AddressableDevices_Args, addressable_devices);
    SAME_AS(pjrt_about, count, PJRT_Client_AddressableDevices_Args, num_addressable_devices);
    SAME_AS(pjrt_about, subject, PJRT_Device_GetDescription_Args, device);
    SAME_AS(pjrt_about, pointer, PJRT_Device_GetDescription_Args, device_description);
    SAME_AS(pjrt_about, subject, PJRT_DeviceDescription_Id_Args, device_description);
    SAME_AS(pjrt_about, number, PJRT_DeviceDescription_Id_Args, id);
    SAME_AS(pjrt_about, subject, PJRT_DeviceDescription_Kind_Args, device_description);
    SAME_AS(pjrt_about, pointer, PJRT_DeviceDescription_Kind_Args, device_kind);
    SAME_AS(pjrt_about, count, PJRT_DeviceDescription_Kind_Args, device_kind_size);
    SAME_AS(pjrt_about, subject, PJRT_LoadedExecutable_Destroy_Args, executable);
    SAME_AS(pjrt_about, subject, PJRT_Buffer_Destroy_Args, buffer);
}

TEST(the_structs_for_starting_and_compiling_agree) {
    assert_int_equal(sizeof(pjrt_named_value), sizeof(PJRT_NamedValue));
    assert_int_equal(sizeof(pjrt_program), sizeof(PJRT_Program));
    SAME(pjrt_named_value, PJRT_NamedValue, name);
    SAME(pjrt_named_value, PJRT_NamedValue, name_size);
    SAME(pjrt_named_value, PJRT_NamedValue, type);
    SAME(pjrt_named_value, PJRT_NamedValue, string_value);
    SAME(pjrt_named_value, PJRT_NamedValue, int64_value);
    SAME(pjrt_named_value, PJRT_NamedValue, float_value);
    SAME(pjrt_named_value, PJRT_NamedValue, bool_value);
    SAME(pjrt_named_value, PJRT_NamedValue, value_size);
    SAME(pjrt_create, PJRT_Client_Create_Args, create_options);
    SAME(pjrt_create, PJRT_Client_Create_Args, num_options);
    SAME(pjrt_create, PJRT_Client_Create_Args, client);
    SAME(pjrt_program, PJRT_Program, code);
    SAME(pjrt_program, PJRT_Program, code_size);
    SAME(pjrt_program, PJRT_Program, format);
    SAME(pjrt_program, PJRT_Program, format_size);
    SAME(pjrt_compile, PJRT_Client_Compile_Args, client);
    SAME(pjrt_compile, PJRT_Client_Compile_Args, program);
    SAME(pjrt_compile, PJRT_Client_Compile_Args, compile_options);
    SAME(pjrt_compile, PJRT_Client_Compile_Args, compile_options_size);
    SAME(pjrt_compile, PJRT_Client_Compile_Args, executable);
}

TEST(the_structs_for_transfers_agree) {
    assert_int_equal(sizeof(pjrt_layout), sizeof(PJRT_Buffer_MemoryLayout));
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, client);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, data);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, type);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, dims);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, num_dims);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, byte_strides);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, num_byte_strides);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, host_buffer_semantics);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, device);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, memory);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, device_layout);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, done_with_host_buffer);
    SAME(pjrt_from_host, PJRT_Client_BufferFromHostBuffer_Args, buffer);
    SAME(pjrt_layout, PJRT_Buffer_MemoryLayout, tiled.struct_size);
    SAME_AS(pjrt_layout, minor_to_major, PJRT_Buffer_MemoryLayout, tiled.minor_to_major);
    SAME_AS(pjrt_layout, minor_to_major_size, PJRT_Buffer_MemoryLayout, tiled.minor_to_major_size);
    SAME(pjrt_layout, PJRT_Buffer_MemoryLayout, type);
    SAME(pjrt_to_host, PJRT_Buffer_ToHostBuffer_Args, src);
    SAME(pjrt_to_host, PJRT_Buffer_ToHostBuffer_Args, host_layout);
    SAME(pjrt_to_host, PJRT_Buffer_ToHostBuffer_Args, dst);
    SAME(pjrt_to_host, PJRT_Buffer_ToHostBuffer_Args, dst_size);
    SAME(pjrt_to_host, PJRT_Buffer_ToHostBuffer_Args, event);
    SAME(pjrt_pin, PJRT_Client_DmaMap_Args, client);
    SAME(pjrt_pin, PJRT_Client_DmaMap_Args, data);
    SAME(pjrt_pin, PJRT_Client_DmaMap_Args, size);
    SAME(pjrt_pin, PJRT_Client_DmaUnmap_Args, client);
    SAME(pjrt_pin, PJRT_Client_DmaUnmap_Args, data);
}

TEST(the_structs_for_running_agree) {
    assert_true(sizeof(pjrt_execute_options) >= sizeof(PJRT_ExecuteOptions));
    SAME(pjrt_execute_options, PJRT_ExecuteOptions, launch_id);
    SAME(pjrt_execute_options, PJRT_ExecuteOptions, non_donatable_input_indices);
    SAME(pjrt_execute_options, PJRT_ExecuteOptions, num_non_donatable_input_indices);
    SAME(pjrt_execute, PJRT_LoadedExecutable_Execute_Args, executable);
    SAME(pjrt_execute, PJRT_LoadedExecutable_Execute_Args, options);
    SAME(pjrt_execute, PJRT_LoadedExecutable_Execute_Args, argument_lists);
    SAME(pjrt_execute, PJRT_LoadedExecutable_Execute_Args, num_devices);
    SAME(pjrt_execute, PJRT_LoadedExecutable_Execute_Args, num_args);
    SAME(pjrt_execute, PJRT_LoadedExecutable_Execute_Args, output_lists);
    SAME(pjrt_execute, PJRT_LoadedExecutable_Execute_Args, device_complete_events);
}
/* NOLINTEND(bugprone-sizeof-expression) */
