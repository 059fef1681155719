use plugbay::{Context, Plugin, Result, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

/// Adds two numbers.
#[derive(Deserialize, JsonSchema)]
struct Adder {
    a: i64,
    #[serde(default = "one")]
    b: i64,
}

fn one() -> i64 {
    1
}

impl Tool for Adder {
    type Output = i64;

    async fn call(self, _: &Context) -> Result<i64> {
        if self.a < 0 {
            return Err("a is negative".into());
        }
        Ok(self.a.checked_add(self.b).ok_or("the sum is too large")?)
    }
}

plugbay::export!(Plugin::tool::<Adder>("adder", "1.0.0"));
