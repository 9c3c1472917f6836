#include "api/ports.h"

static tz_port port_of(arena *owner, const char *name, const tensor_type *type, int donor) {
    return (tz_port){arena_string(owner, name), type->dtype, type->shape, type_bytes(type), donor};
}

ports ports_of(arena *owner, const trace *traced, const tz_set *inputs, const bool *is_bound) {
    const txpr *body = traced->program;
    int *numbers = NEW(owner, int, body->inputs.count);
    int *donors = NEW(owner, int, body->outputs.count);
    ports made = {.numbers = numbers, donors};
    for (int i = 0; i < body->inputs.count; i++)
        numbers[i] = is_bound[i] || i >= inputs->entries.count
                         ? ABSENT
                         : PUSH(owner, made.inputs,
                                port_of(owner, inputs->entries.at[i].name, input_type(body, i), ABSENT));
    for (int i = 0; i < body->outputs.count; i++) {
        int port = traced->donors && traced->donors[i] != ABSENT ? numbers[traced->donors[i]] : ABSENT;
        donors[i] = port == ABSENT ? ABSENT : traced->donors[i];
        PUSH(owner, made.outputs, port_of(owner, traced->output_names[i], output_type(body, i), port));
    }
    return made;
}
