// Two small models that between them have a packed product, a loop, a sort, an FFT and a Cholesky factor.
func.func @ramp() -> (tensor<24x40xf32>, tensor<40x40xf32>) {
  %0 = stablehlo.iota dim = 0 : tensor<960xf32>
  %1 = stablehlo.sine %0 : tensor<960xf32>
  %x = stablehlo.reshape %1 : (tensor<960xf32>) -> tensor<24x40xf32>
  %2 = stablehlo.iota dim = 0 : tensor<1600xf32>
  %3 = stablehlo.multiply %2, %2 : tensor<1600xf32>
  %4 = stablehlo.cosine %3 : tensor<1600xf32>
  %w = stablehlo.reshape %4 : (tensor<1600xf32>) -> tensor<40x40xf32>
  return %x, %w : tensor<24x40xf32>, tensor<40x40xf32>
}

func.func @layers(%x: tensor<24x40xf32> loc("x"), %w: tensor<40x40xf32> loc("w */ ??/ \22")) -> tensor<24x40xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %last:2 = stablehlo.while(%i = %zero, %h = %x) : tensor<i32>, tensor<24x40xf32> cond {
    %end = stablehlo.constant dense<3> : tensor<i32>
    %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %reversed = stablehlo.reverse %h, dims = [0] : tensor<24x40xf32>
    %bent = stablehlo.sine %reversed : tensor<24x40xf32>
    stablehlo.return %next, %bent : tensor<i32>, tensor<24x40xf32>
  }
  %y = stablehlo.dot_general %last#1, %w, contracting_dims = [1] x [1] : (tensor<24x40xf32>, tensor<40x40xf32>) -> tensor<24x40xf32>
  %sorted = "stablehlo.sort"(%y) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %less = stablehlo.compare LT, %a, %b, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 1 : i64} : (tensor<24x40xf32>) -> tensor<24x40xf32>
  return %sorted : tensor<24x40xf32>
}

func.func @spectrum(%x: tensor<24x40xf32> loc("x")) -> tensor<24x13xf32> {
  %gram = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1] : (tensor<24x40xf32>, tensor<24x40xf32>) -> tensor<24x24xf32>
  %row = stablehlo.iota dim = 0 : tensor<24x24xi32>
  %column = stablehlo.iota dim = 1 : tensor<24x24xi32>
  %diagonal = stablehlo.compare EQ, %row, %column : (tensor<24x24xi32>, tensor<24x24xi32>) -> tensor<24x24xi1>
  %large = stablehlo.constant dense<4000.0> : tensor<24x24xf32>
  %definite = stablehlo.select %diagonal, %large, %gram : tensor<24x24xi1>, tensor<24x24xf32>
  %factor = stablehlo.cholesky %definite, lower = true : tensor<24x24xf32>
  %waves = stablehlo.fft %factor, type = RFFT, length = [24] : (tensor<24x24xf32>) -> tensor<24x13xcomplex<f32>>
  %sizes = stablehlo.abs %waves : (tensor<24x13xcomplex<f32>>) -> tensor<24x13xf32>
  return %sizes : tensor<24x13xf32>
}
