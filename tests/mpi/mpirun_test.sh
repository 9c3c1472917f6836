#!/bin/sh
# The tests that run under mpirun. Usage: mpirun_test.sh COLLECTIVE_TEST DESERTER TRAIN_FASHION
set -eu
# shellcheck source=tests/cli/expect.sh
. "$(dirname "$0")/../cli/expect.sh"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# Shared memory is enough on one machine.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none

launch() { timeout 120 mpirun --oversubscribe "$@"; }
# A job that lost a process ends with no status in particular, but it must end.
ends() { launch "$@" || [ $? -ne 124 ]; }

for processes in 1 2 3 4; do
    exits 0 launch -n $processes "$1"
done

# By default mpirun stops the others when one dies. With recovery it leaves them to find out.
exits 0 ends -n 2 "$2" dies; says 'exited on signal 9'
exits 0 ends -n 2 --enable-recovery "$2" dies
[ "$(grep -c '^mpi: replica 1 has not answered in 2 s' out)" -eq 2 ] || give_up "a timeout, twice"
exits 0 ends -n 2 --enable-recovery "$2" differs; shows '^mpi: replica 1 sent a tensor of another size'

exits 0 launch -n 2 "$3" --mpi; shows '^test accuracy: 0\.8[789][0-9]{2}$'
