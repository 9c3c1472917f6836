// Names that would end a string, a comment or a line, or be a path, if they were not escaped.
module @"*/\0A#error module" {
  func.func @main(%x: tensor<2xf32> loc("*/ ??/\0A#error \1B\FF\22]; injected; // \5CN &lt; %n,\5C"))
      -> (tensor<2xf32> {jax.result_info = "../../escaped"}, tensor<2xf32> {jax.result_info = "a\0Ab\1B[2J*/??/\22\5C"}) {
    %0 = call @"*/\0A#error callee"(%x) : (tensor<2xf32>) -> tensor<2xf32> loc("*/\0A#error place":1:1)
    return %0, %x : tensor<2xf32>, tensor<2xf32>
  }
  func.func private @"*/\0A#error callee"(%x: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.negate %x : tensor<2xf32> loc("\22}\0A#error op")
    return %0 : tensor<2xf32>
  }
}
