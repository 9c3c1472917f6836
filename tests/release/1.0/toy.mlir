module {
  toy.func private @f(%arg0: !toy.struct<tensor<*xf64>>) -> tensor<*xf64> {
    %0 = toy.struct_access %arg0[0] : !toy.struct<tensor<*xf64>> -> tensor<*xf64>
    %1 = toy.struct_access %arg0[0] : !toy.struct<tensor<*xf64>> -> tensor<*xf64>
    %2 = toy.mul %0, %1 : tensor<*xf64>
    %3 = toy.apply @sum(%2) : (tensor<*xf64>) -> tensor<*xf64>
    %4 = toy.constant dense<2.000000e+00> : tensor<f64>
    %5 = toy.div %3, %4 : (tensor<*xf64>, tensor<f64>) -> tensor<*xf64>
    toy.return %5 : tensor<*xf64>
  }
  toy.func @main() -> tensor<*xf64> {
    %0 = toy.constant dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf64>
    %1 = toy.reshape(%0 : tensor<2xf64>) to tensor<2x1xf64>
    %2 = toy.constant dense<1.000000e+00> : tensor<f64>
    %3 = toy.sub %1, %2 : (tensor<2x1xf64>, tensor<f64>) -> tensor<*xf64>
    %4 = toy.apply @relu(%3) : (tensor<*xf64>) -> tensor<*xf64>
    toy.print %4 : tensor<*xf64>
    %5 = toy.transpose(%1 : tensor<2x1xf64>) to tensor<*xf64>
    %6 = toy.struct %5 : (tensor<*xf64>) -> !toy.struct<tensor<*xf64>>
    %7 = toy.grad @f(%6) : (!toy.struct<tensor<*xf64>>) -> !toy.struct<tensor<*xf64>>
    %8 = toy.struct_access %7[0] : !toy.struct<tensor<*xf64>> -> tensor<*xf64>
    toy.return %8 : tensor<*xf64>
  }
}
