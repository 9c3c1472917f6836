// A planet's distance from its star, in semi-major axes, a radian into an orbit of eccentricity 0.5.
func.func @main() -> tensor<f64> {
  %mean, %e = call @start() : () -> (tensor<f64>, tensor<f64>)
  %0 = call @distance(%mean, %e) : (tensor<f64>, tensor<f64>) -> tensor<f64>
  return %0 : tensor<f64>
}

func.func @start() -> (tensor<f64>, tensor<f64>) {
  %mean = stablehlo.constant dense<1.0> : tensor<f64>
  %e = stablehlo.constant dense<0.5> : tensor<f64>
  return %mean, %e : tensor<f64>, tensor<f64>
}

func.func @distance(%mean: tensor<f64> loc("mean"), %e: tensor<f64> loc("eccentricity")) -> tensor<f64> {
  %anomaly = stablehlo.custom_call @kepler(%mean, %e) : (tensor<f64>, tensor<f64>) -> tensor<f64>
  %cosine = stablehlo.cosine %anomaly : tensor<f64>
  %near = stablehlo.multiply %e, %cosine : tensor<f64>
  %one = stablehlo.constant dense<1.0> : tensor<f64>
  %distance = stablehlo.subtract %one, %near : tensor<f64>
  return %distance : tensor<f64>
}
