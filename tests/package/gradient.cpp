// Differentiates a lambda from C++11, and checks that the library's version is that of the headers.
#include <tenzr/tenzr.h>

#include <array>
#include <cstdio>
#include <string>

namespace {

struct Scope {
    Scope() {
        tz_scope_begin(nullptr);
    }
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() {
        tz_scope_end();
    }
};

bool gradient_is_right() {
    Scope scope;
    auto energy = [](const tz_set *in, tz_set *out, void *) {
        tz_put(out, "energy", tz_sum(tz_square(tz_get(in, "x")), TZ_NO_DIMS, false));
    };
    std::array<float, 3> values{{1, 2, 3}};
    tz_set *inputs = tz_set_new();
    tz_put(inputs, "x", tz_constant(TZ_F32, TZ_DIMS(values.size()), values.data()));
    tz_function *gradient = tz_grad(tz_function_new("energy", energy, nullptr, nullptr), "x");
    tz_error error;
    if (tz_read(tz_get(tz_function_apply(gradient, inputs), "x"), values.data(), sizeof values, &error) !=
        TZ_OK) {
        std::fprintf(stderr, "%s\n", error.message);
        return false;
    }
    std::printf("The gradient is %g, %g, %g\n", values[0], values[1], values[2]);
    return values == std::array<float, 3>{{2, 4, 6}};
}

bool versions_agree() {
    std::string headers = std::to_string(TZ_VERSION_MAJOR) + "." + std::to_string(TZ_VERSION_MINOR) + "." +
                          std::to_string(TZ_VERSION_PATCH);
    std::printf("The headers are %s, and the library is %s\n", headers.c_str(), tz_version());
    return headers == tz_version();
}

} // namespace

int main() {
    return gradient_is_right() && versions_agree() ? 0 : 1;
}
