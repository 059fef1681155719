%% The same computing as in native/work.hpp. Its products stay within a small integer.
churn(Value, 0) -> Value;
churn(Value, Steps) -> churn(Value * 48271 rem 2147483647, Steps - 1).
