// A function for each import rule that does more than pass its attributes on.

func.func @tuples_and_tokens() {
  %a = stablehlo.constant dense<1> : tensor<i32>
  %b = stablehlo.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %token = stablehlo.create_token : !stablehlo.token
  %later = stablehlo.after_all %token, %token : !stablehlo.token
  %inner = stablehlo.tuple %a, %later : tuple<tensor<i32>, !stablehlo.token>
  %outer = stablehlo.tuple %inner, %b : tuple<tuple<tensor<i32>, !stablehlo.token>, tensor<2xf32>>
  %0 = stablehlo.get_tuple_element %outer[1]
      : (tuple<tuple<tensor<i32>, !stablehlo.token>, tensor<2xf32>>) -> tensor<2xf32>
  %1:2 = stablehlo.optimization_barrier %a, %0 : tensor<i32>, tensor<2xf32>
  check.expect_eq %1#1, %b : tensor<2xf32>
  %device = stablehlo.replica_id : tensor<ui32>
  check.expect_eq_const %device, dense<0> : tensor<ui32>
  return
}

func.func @shapes_as_operands() {
  %x = stablehlo.iota dim = 0 : tensor<6xi32>
  %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<6xi32>) -> tensor<i32>
  %sizes = stablehlo.broadcast %size, sizes = [2] : (tensor<i32>) -> tensor<2xi32>
  %divisors = stablehlo.constant dense<[3, 2]> : tensor<2xi32>
  %shape = stablehlo.divide %sizes, %divisors : tensor<2xi32>
  %0 = stablehlo.dynamic_reshape %x, %shape : (tensor<6xi32>, tensor<2xi32>) -> tensor<?x?xi32>
  %starts = stablehlo.constant dense<[1, 0]> : tensor<2xi32>
  %steps = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %1 = stablehlo.real_dynamic_slice %0, %starts, %shape, %steps
      : (tensor<?x?xi32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<*xi32>
  check.expect_eq_const %1, dense<[[3, 5]]> : tensor<1x2xi32>
  return
}

func.func @branches_use_the_values_around_them() {
  %no = stablehlo.constant dense<false> : tensor<i1>
  %x = stablehlo.constant dense<[1, 2]> : tensor<2xi64>
  %0 = "stablehlo.if"(%no) ({
    check.expect_eq_const %x, dense<0> : tensor<2xi64>
    stablehlo.return %x : tensor<2xi64>
  }, {
    %1 = stablehlo.negate %x : tensor<2xi64>
    stablehlo.return %1 : tensor<2xi64>
  }) : (tensor<i1>) -> tensor<2xi64>
  %2 = stablehlo.select %no, %x, %0 : tensor<i1>, tensor<2xi64>
  check.expect_eq_const %2, dense<[-1, -2]> : tensor<2xi64>
  return
}

func.func @scalar_regions_use_constants_around_them() {
  %ten = stablehlo.constant dense<10> : tensor<i32>
  %x = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "stablehlo.map"(%x, %x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %1 = stablehlo.multiply %a, %ten : tensor<i32>
    %2 = stablehlo.add %1, %b : tensor<i32>
    stablehlo.return %2 : tensor<i32>
  }) {dimensions = array<i64: 0>} : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  check.expect_eq_const %0, dense<[11, 22]> : tensor<2xi32>
  return
}

func.func @reductions_widen_and_pair_their_arguments() {
  %x = stablehlo.constant dense<[100, 120, 90]> : tensor<3xi8>
  %zero = stablehlo.constant dense<0> : tensor<i8>
  %0:2 = stablehlo.reduce(%x init: %zero), (%x init: %zero) across dimensions = [0]
      : (tensor<3xi8>, tensor<3xi8>, tensor<i8>, tensor<i8>) -> (tensor<i32>, tensor<i8>)
  reducer(%a: tensor<i32>, %b: tensor<i32>) (%c: tensor<i8>, %d: tensor<i8>) {
    %sum = stablehlo.add %a, %b : tensor<i32>
    %most = stablehlo.maximum %c, %d : tensor<i8>
    stablehlo.return %sum, %most : tensor<i32>, tensor<i8>
  }
  check.expect_eq_const %0#0, dense<310> : tensor<i32>
  %1 = stablehlo.reduce(%x init: %zero) applies stablehlo.maximum across dimensions = [0]
      : (tensor<3xi8>, tensor<i8>) -> tensor<i8>
  check.expect_eq %0#1, %1 : tensor<i8>
  return
}

func.func @contractions_mix_dtypes_and_reverse_windows() {
  %x = stablehlo.constant dense<[[[100, 2, 3]]]> : tensor<1x1x3xi8>
  %w = stablehlo.constant dense<[[[1, 10]]]> : tensor<1x1x2xi8>
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[0, f, b], window = {reverse = [true]}
      {batch_group_count = 1, feature_group_count = 1} : (tensor<1x1x3xi8>, tensor<1x1x2xi8>) -> tensor<2x1x1xi32>
  check.expect_eq_const %0, dense<[[[1002]], [[23]]]> : tensor<2x1x1xi32>
  %v = stablehlo.constant dense<[257.0, -256.0]> : tensor<2xf32>
  %ones = stablehlo.constant dense<1.0> : tensor<2xf32>
  %1 = stablehlo.dot %v, %ones : (tensor<2xf32>, tensor<2xf32>) -> tensor<bf16>
  check.expect_eq_const %1, dense<1.0> : tensor<bf16>
  return
}

// The first of tied elements wins, and padding never does.
func.func @select_and_scatter() {
  %x = stablehlo.constant dense<[-5.0, -5.0, -7.0, -6.0]> : tensor<4xf32>
  %source = stablehlo.constant dense<[1.0, 2.0, 4.0, 8.0, 16.0]> : tensor<5xf32>
  %initial = stablehlo.constant dense<0.5> : tensor<f32>
  %0 = "stablehlo.select_and_scatter"(%x, %source, %initial) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %1 = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %1 = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }) {window_dimensions = array<i64: 2>, padding = dense<1> : tensor<1x2xi64>}
      : (tensor<4xf32>, tensor<5xf32>, tensor<f32>) -> tensor<4xf32>
  check.expect_eq_const %0, dense<[3.5, 4.5, 0.5, 24.5]> : tensor<4xf32>
  return
}

func.func @gather_and_scatter() {
  %x = stablehlo.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %rows = stablehlo.constant dense<[[2], [0]]> : tensor<2x1xi32>
  %0 = "stablehlo.gather"(%x, %rows) <{slice_sizes = array<i64: 1, 2>, dimension_numbers = #stablehlo.gather<
      offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<3x2xi32>, tensor<2x1xi32>) -> tensor<2x2xi32>
  %1 = "stablehlo.scatter"(%x, %rows, %0) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
      index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    %2 = stablehlo.subtract %old, %new : tensor<i32>
    stablehlo.return %2 : tensor<i32>
  }) : (tensor<3x2xi32>, tensor<2x1xi32>, tensor<2x2xi32>) -> tensor<3x2xi32>
  check.expect_eq_const %1, dense<[[-5, 0], [3, 4], [0, 5]]> : tensor<3x2xi32>
  return
}

func.func @scan_backward() {
  %x = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %start = stablehlo.constant dense<[0, 100]> : tensor<2xi32>
  %0:2 = chlo.scan (%x) inits (%start) dimension=1 attributes {is_reverse = true} {
  ^bb0(%input: tensor<2xi32>, %carry: tensor<2xi32>):
    %1 = stablehlo.add %input, %carry : tensor<2xi32>
    stablehlo.return %carry, %1 : tensor<2xi32>, tensor<2xi32>
  } : (tensor<2x3xi32>, tensor<2xi32>) -> (tensor<2x3xi32>, tensor<2xi32>)
  check.expect_eq_const %0#0, dense<[[5, 3, 0], [111, 106, 100]]> : tensor<2x3xi32>
  check.expect_eq_const %0#1, dense<[6, 115]> : tensor<2xi32>
  return
}

func.func @twice(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.add %x, %x : tensor<3xf32>
  return %0 : tensor<3xf32>
}

// A name alone does not say what a composite does.
func.func @composites_and_orders() {
  %x = stablehlo.constant dense<[-0.0, 2.0, 0.0]> : tensor<3xf32>
  %0 = stablehlo.composite "stablehlo.negate" %x {decomposition = @twice} : (tensor<3xf32>) -> tensor<3xf32>
  %values, %indices = chlo.top_k(%0, k = 2) : tensor<3xf32> -> (tensor<2xf32>, tensor<2xi32>)
  check.expect_almost_eq_const %values, dense<[4.0, 0.05]> : tensor<2xf32> {tolerance = 0.1 : f64}
  %1 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %2 = stablehlo.compare GT, %a, %b, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %2 : tensor<i1>
  }) : (tensor<3xf32>) -> tensor<3xf32>
  %3 = stablehlo.bitcast_convert %1 : (tensor<3xf32>) -> tensor<3xui32>
  check.expect_eq_const %3, dense<[0x40000000, 0, 0x80000000]> : tensor<3xui32>
  return
}

func.func @a_bool_of_a_complex_number_is_of_its_real_part() {
  %z = stablehlo.constant dense<[(0.0, 1.0), (1.0, 0.0)]> : tensor<2xcomplex<f32>>
  %0 = stablehlo.convert %z : (tensor<2xcomplex<f32>>) -> tensor<2xi1>
  check.expect_eq_const %0, dense<[false, true]> : tensor<2xi1>
  return
}

func.func @sorts() {
  %x = stablehlo.constant dense<[[3.0, 1.0, 2.0], [0.0, 5.0, 4.0]]> : tensor<2x3xf32>
  %i = stablehlo.iota dim = 1 : tensor<2x3xi32>
  %0:2 = "stablehlo.sort"(%x, %i) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<i32>, %d: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = -1} : (tensor<2x3xf32>, tensor<2x3xi32>) -> (tensor<2x3xf32>, tensor<2x3xi32>)
  check.expect_eq_const %0#1, dense<[[1, 2, 0], [0, 2, 1]]> : tensor<2x3xi32>
  %1:2 = chlo.top_k(%x, k = 2) : tensor<2x3xf32> -> (tensor<2x2xf32>, tensor<2x2xi32>)
  check.expect_eq_const %1#1, dense<[[0, 2], [1, 2]]> : tensor<2x2xi32>
  return
}

func.func @functions_as_regions() {
  %x = stablehlo.constant dense<[3, 1, 4, 2]> : tensor<4xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.custom_call @ApproxTopK(%x, %zero)
      {called_computations = [@greater], mhlo.backend_config = {reduction_dim = 0}}
      : (tensor<4xi32>, tensor<i32>) -> tensor<2xi32>
  check.expect_eq_const %0, dense<[4, 3]> : tensor<2xi32>
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %two = stablehlo.constant dense<2> : tensor<1xi32>
  %padding = stablehlo.constant dense<[[1, 0]]> : tensor<1x2xi32>
  %1 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %zero, %two, %two, %one, %one, %padding)
      {called_computations = [@sum]}
      : (tensor<4xi32>, tensor<i32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1x2xi32>)
      -> tensor<2xi32>
  check.expect_eq_const %1, dense<[3, 5]> : tensor<2xi32>
  return
}
func.func private @greater(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i1> {
  %0 = stablehlo.compare GT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @sum(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i32> {
  %0 = stablehlo.add %a, %b : tensor<i32>
  return %0 : tensor<i32>
}

func.func @indices_are_clamped() {
  %x = stablehlo.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi16>
  %rows = stablehlo.constant dense<[[7], [-1]]> : tensor<2x1xi32>
  %0 = "stablehlo.gather"(%x, %rows) {slice_sizes = array<i64: 1, 2>, dimension_numbers = #stablehlo.gather<
      offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}
      : (tensor<3x2xi16>, tensor<2x1xi32>) -> tensor<2x2xi16>
  %far = stablehlo.constant dense<9> : tensor<i64>
  %1 = stablehlo.dynamic_update_slice %x, %0, %far, %far
      : (tensor<3x2xi16>, tensor<2x2xi16>, tensor<i64>, tensor<i64>) -> tensor<3x2xi16>
  %2 = stablehlo.dynamic_slice %1, %far, %far, sizes = [3, 1] : (tensor<3x2xi16>, tensor<i64>, tensor<i64>) -> tensor<3x1xi16>
  check.expect_eq_const %2, dense<[[2], [6], [2]]> : tensor<3x1xi16>
  return
}

func.func @narrow_matrices() {
  %a = stablehlo.constant dense<[[4.0, 2.0], [2.0, 10.0]]> : tensor<2x2xf16>
  %u = stablehlo.cholesky %a, lower = false : tensor<2x2xf16>
  %0 = "stablehlo.triangular_solve"(%u, %a)
      {left_side = true, lower = false, unit_diagonal = false, transpose_a = #stablehlo<transpose TRANSPOSE>}
      : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
  check.expect_almost_eq_const %0, dense<[[2.0, 1.0], [0.0, 3.0]]> : tensor<2x2xf16>
  return
}

func.func @spectra() {
  %x = stablehlo.constant dense<[1.0, 2.0, 3.0, 4.2]> : tensor<4xf32>
  %rounded = stablehlo.reduce_precision %x, format = e5m2 : tensor<4xf32>
  %0 = stablehlo.fft %rounded, type = RFFT, length = [4] : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
  check.expect_almost_eq_const %0, dense<[(10.0, 0.0), (-2.0, 2.0), (-2.0, 0.0)]> : tensor<3xcomplex<f32>>
  return
}

func.func @lapack_calls_that_are_primitives() {
  %a = stablehlo.constant dense<[[4.0, 2.0], [2.0, 10.0]]> : tensor<2x2xf32>
  %l:2 = stablehlo.custom_call @lapack_spotrf_ffi(%a)
      {mhlo.backend_config = {uplo = 76 : ui8}, operand_layouts = [[0, 1]], result_layouts = [[0, 1], []]}
      : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>)
  check.expect_almost_eq_const %l#0, dense<[[2.0, 2.0], [1.0, 3.0]]> : tensor<2x2xf32>
  %x = stablehlo.custom_call @lapack_strsm_ffi(%l#0, %a)
      {mhlo.backend_config = {side = 76, uplo = 76, diag = 78, trans_x = 78},
       operand_layouts = [[0, 1], [0, 1]], result_layouts = [[0, 1]]}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  check.expect_almost_eq_const %x, dense<[[2.0, 1.0], [0.0, 3.0]]> : tensor<2x2xf32>
  return
}

func.func @a_singular_matrix_has_a_status() {
  %a = stablehlo.constant dense<[[1.0, 2.0], [2.0, 4.0]]> : tensor<2x2xf64>
  %0:3 = stablehlo.custom_call @lapack_dgetrf_ffi(%a) {operand_layouts = [[0, 1]], result_layouts = [[0, 1], [0], []]}
      : (tensor<2x2xf64>) -> (tensor<2x2xf64>, tensor<2xi32>, tensor<i32>)
  check.expect_eq_const %0#1, dense<2> : tensor<2xi32>
  check.expect_eq_const %0#2, dense<2> : tensor<i32>
  return
}

func.func @a_lapack_routine() {
  %a = stablehlo.constant dense<[[2.0, 1.0], [1.0, 2.0]]> : tensor<2x2xf32>
  %0:3 = stablehlo.custom_call @lapack_ssyevd_ffi(%a)
      {mhlo.backend_config = {mode = 86, uplo = 76}, operand_layouts = [[0, 1]], result_layouts = [[0, 1], [0], []]}
      : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<i32>)
  check.expect_almost_eq_const %0#1, dense<[1.0, 3.0]> : tensor<2xf32>
  return
}

func.func @collectives_of_one_replica() {
  %x = stablehlo.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 1, replica_groups = dense<0> : tensor<1x1xi64>}
      : (tensor<2x2xi32>) -> tensor<2x2xi32>
  %1 = "stablehlo.all_to_all"(%0) {split_dimension = 0, concat_dimension = 1, replica_groups = dense<0> : tensor<1x1xi64>}
      : (tensor<2x2xi32>) -> tensor<2x2xi32>
  %2 = "stablehlo.collective_permute"(%1) {source_target_pairs = dense<[[0, 0]]> : tensor<1x2xi64>}
      : (tensor<2x2xi32>) -> tensor<2x2xi32>
  %3 = "stablehlo.collective_broadcast"(%2) {replica_groups = dense<> : tensor<0x0xi64>}
      : (tensor<2x2xi32>) -> tensor<2x2xi32>
  check.expect_eq %3, %x : tensor<2x2xi32>
  return
}

func.func @a_mesh_of_one_device() {
  %x = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = sdy.manual_computation(%x) in_shardings = [<@one, [{"x"}]>] out_shardings = [<@one, [{"x"}]>] manual_axes = {"x"}
      (%shard: tensor<2xf32>) {
    %1 = "stablehlo.reduce_scatter"(%shard) ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %2 = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %2 : tensor<f32>
    }) {scatter_dimension = 0, replica_groups = dense<0> : tensor<1x1xi64>} : (tensor<2xf32>) -> tensor<2xf32>
    sdy.return %1 : tensor<2xf32>
  } : (tensor<2xf32>) -> tensor<2xf32>
  check.expect_eq %0, %x : tensor<2xf32>
  return
}
sdy.mesh @one = <["x"=1]>
