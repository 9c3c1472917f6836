// A disc of bodies that attract each other, and merge when they touch. JAX exported its energy once, for any
// number of bodies. Tenzr differentiates that, and runs it on this program's OpenMP threads and allocator.
//
// Usage: particles examples/particles/energy.mlir
#include <tenzr/tenzr.h>

#include <omp.h>

#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <vector>

namespace {

constexpr int BODIES = 200, STEPS = 500, STEPS_BETWEEN_REPORTS = 100;
constexpr double TIME_STEP = 0.002, REACH = 0.02, GOLDEN_ANGLE = 2.399963229728653;
constexpr size_t ALIGNMENT = 64;

using vector3 = std::array<double, 3>;

std::atomic<long> jobs, allocations, releases;

tz_host make_host() {
    tz_host host{};
    host.size = sizeof host;
    host.threads = omp_get_max_threads();
    host.parallel_for = [](int parts, tz_work *work, void *job, void *) {
        jobs++;
#pragma omp parallel for
        for (int part = 0; part < parts; part++)
            work(job, part);
    };
    host.allocator.allocate = [](size_t bytes, size_t alignment, void *) -> void * {
        allocations++;
        return alignment <= ALIGNMENT ? operator new (bytes, std::align_val_t{ALIGNMENT}, std::nothrow)
                                      : nullptr;
    };
    host.allocator.deallocate = [](void *memory, void *) {
        releases++;
        operator delete (memory, std::align_val_t{ALIGNMENT});
    };
    return host;
}

tz_error error;

void check(tz_status status) {
    if (status != TZ_OK) {
        std::fprintf(stderr, "%s\n", error.message);
        std::exit(EXIT_FAILURE);
    }
}

struct disc {
    std::vector<vector3> positions, velocities, gradients;
    std::vector<double> masses;
};

disc make_disc() {
    disc bodies;
    for (int i = 0; i < BODIES; i++) {
        double radius = std::sqrt((i + 0.5) / BODIES);
        double x = radius * std::cos(i * GOLDEN_ANGLE), y = radius * std::sin(i * GOLDEN_ANGLE);
        bodies.positions.push_back({x, y, 0.02 * std::sin(i)});
        bodies.velocities.push_back({-y / 2, x / 2, 0});
        bodies.masses.push_back(1.0 / BODIES);
    }
    return bodies;
}

// Finds the gradients, and returns the potential energy. A new number of bodies is compiled on first use.
double evaluate(tz_function *energy_and_gradient, disc &bodies) {
    size_t count = bodies.masses.size();
    double energy = 0;
    bodies.gradients.resize(count);
    tz_scope_begin(nullptr);
    tz_set *in = tz_set_new(), *out = tz_set_new();
    tz_put(in, "positions", tz_constant(TZ_F64, TZ_DIMS(count, 3), bodies.positions.data()));
    tz_put(in, "masses", tz_constant(TZ_F64, TZ_DIMS(count), bodies.masses.data()));
    check(tz_function_call(energy_and_gradient, in, out, &error));
    check(tz_item(tz_get(out, "result"), &energy, &error));
    check(tz_read(tz_get(out, "grad.positions"), bodies.gradients.data(), count * sizeof(vector3), &error));
    tz_scope_end();
    return energy;
}

// Half a step of the velocities, and then `time` of the positions.
void advance(disc &bodies, double time) {
    for (size_t i = 0; i < bodies.masses.size(); i++) {
        for (int axis = 0; axis < 3; axis++) {
            bodies.velocities[i][axis] -= TIME_STEP / 2 * bodies.gradients[i][axis] / bodies.masses[i];
            bodies.positions[i][axis] += time * bodies.velocities[i][axis];
        }
    }
}

void absorb(disc &bodies, int kept, int lost) {
    bodies.masses[kept] += bodies.masses[lost];
    double share = bodies.masses[lost] / bodies.masses[kept];
    for (std::vector<vector3> *all : {&bodies.positions, &bodies.velocities}) {
        for (int axis = 0; axis < 3; axis++)
            (*all)[kept][axis] += share * ((*all)[lost][axis] - (*all)[kept][axis]);
        all->erase(all->begin() + lost);
    }
    bodies.masses.erase(bodies.masses.begin() + lost);
}

bool merge(disc &bodies) {
    size_t before = bodies.masses.size();
    for (int i = static_cast<int>(before) - 1; i > 0; i--) {
        for (int j = 0; j < i; j++) {
            const vector3 &a = bodies.positions[i], &b = bodies.positions[j];
            if (std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) < REACH) {
                absorb(bodies, j, i);
                break;
            }
        }
    }
    return bodies.masses.size() < before;
}

double kinetic_energy(const disc &bodies) {
    double sum = 0;
    for (size_t i = 0; i < bodies.masses.size(); i++)
        for (double speed : bodies.velocities[i])
            sum += bodies.masses[i] * speed * speed / 2;
    return sum;
}

double momentum_along_x(const disc &bodies) {
    double sum = 0;
    for (size_t i = 0; i < bodies.masses.size(); i++)
        sum += bodies.masses[i] * bodies.velocities[i][0];
    return sum;
}

// The leapfrog method. What merging takes from the bodies is heat, so the total should not change.
void simulate(tz_function *energy_and_gradient) {
    disc bodies = make_disc();
    double potential = evaluate(energy_and_gradient, bodies), heat = 0;
    std::printf("step bodies    potential        total         momentum\n");
    for (int step = 0; step <= STEPS; step++) {
        if (step % STEPS_BETWEEN_REPORTS == 0)
            std::printf("%4d %6zu %12.9f %12.9f %16.13f\n", step, bodies.masses.size(), potential,
                        potential + kinetic_energy(bodies) + heat, momentum_along_x(bodies));
        advance(bodies, TIME_STEP);
        potential = evaluate(energy_and_gradient, bodies);
        advance(bodies, 0);
        double before = potential + kinetic_energy(bodies);
        if (merge(bodies)) {
            potential = evaluate(energy_and_gradient, bodies);
            heat += before - potential - kinetic_energy(bodies);
        }
    }
}

} // namespace

int main(int count, char **arguments) {
    if (count != 2) {
        std::fprintf(stderr, "usage: particles ENERGY.mlir\n");
        return 2;
    }
    tz_host host = make_host();
    tz_context_options options{};
    options.size = sizeof options;
    options.host = &host;
    tz_context *context = nullptr;
    check(tz_context_create(&options, &context, &error));
    tz_scope_begin(context);
    simulate(tz_value_and_grad(tz_function_load(arguments[1], nullptr), "positions"));
    tz_scope_end();
    std::printf("compilations: %ld\n", static_cast<long>(tz_context_compilations(context)));
    tz_context_release(context);
    std::printf("jobs: %ld\nallocations: %ld\nreleases: %ld\n", jobs.load(), allocations.load(),
                releases.load());
}
