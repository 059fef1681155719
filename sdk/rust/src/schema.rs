//! Types as JSON Schemas for the host to check, and JSON as types.

use crate::{Error, Result, Status, Value};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use std::fmt::Display;

/// It refuses unknown fields.
pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    let mut schema = schema.to_value();
    close(&mut schema, false);
    schema
}

/// A flattened enum spreads one object's fields over several schemas, and then none can be closed.
fn close(schema: &mut Value, is_part: bool) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    let has = |keyword: &str| keywords.contains_key(keyword);
    let has_parts = is_part || has("properties") || has("allOf");
    let is_whole = !is_part && !["oneOf", "anyOf", "allOf", "$ref"].into_iter().any(has);
    let is_object = has("properties") || keywords.get("type").is_some_and(|it| it == "object");
    if is_object && is_whole {
        keywords
            .entry("additionalProperties")
            .or_insert(false.into());
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("oneOf" | "anyOf" | "allOf", Value::Array(branches)) => {
                branches.iter_mut().for_each(|each| close(each, has_parts));
            }
            ("prefixItems", Value::Array(items)) => {
                items.iter_mut().for_each(|each| close(each, false));
            }
            ("properties" | "patternProperties" | "$defs", Value::Object(named)) => {
                named.values_mut().for_each(|each| close(each, false));
            }
            ("items" | "additionalProperties", inner) => close(inner, false),
            _ => {}
        }
    }
}

fn unreadable(status: Status, what: &str, why: impl Display) -> Error {
    Error::new(status, format!("cannot read {what}: {why}"))
}

pub fn read<T: DeserializeOwned>(json: &[u8], status: Status, what: &str) -> Result<T> {
    serde_json::from_slice(json).map_err(|why| unreadable(status, what, why))
}

/// For what has passed the host's check, to which `2.0` is an integer.
pub fn read_checked<T: DeserializeOwned>(json: &[u8], status: Status, what: &str) -> Result<T> {
    let mut value = read(json, status, what)?;
    make_integers(&mut value);
    serde_path_to_error::deserialize(value).map_err(|why| unreadable(status, what, why))
}

fn make_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(fields) => fields.values_mut().for_each(make_integers),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0);
            if let Some(integer) = whole.and_then(|it| serde_json::Number::from_i128(it as i128)) {
                *number = integer;
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde::Deserialize;

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Point {
        x: i8,
        y: f64,
    }

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    enum Shape {
        Dot(Point),
        Line(Vec<Point>),
    }

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Drawing {
        centre: Option<Point>,
        #[serde(flatten)]
        shape: Shape,
    }

    #[test]
    fn objects_are_closed_at_any_depth_unless_they_are_made_of_parts() {
        let schema = of::<Drawing>();
        let is_closed = |at: &str| schema.pointer(at).unwrap()["additionalProperties"] == false;
        assert!(is_closed("/properties/centre"));
        assert!(is_closed("/oneOf/1/properties/Line/items"));
        assert!(!is_closed("") && !is_closed("/oneOf/0"));
    }

    #[test]
    fn whole_floats_are_integers_and_an_error_names_its_field() {
        let points =
            |json: &str| read_checked::<Vec<Point>>(json.as_bytes(), Status::Invalid, "it");
        assert_eq!(
            points(r#"[{"x": -2.0, "y": 1e300}]"#),
            Ok(vec![Point { x: -2, y: 1e300 }])
        );
        for x in ["2.5", "300"] {
            let error = points(&format!(r#"[{{"x": {x}, "y": 1.0}}]"#)).unwrap_err();
            assert!(
                error.reason().starts_with("cannot read it: [0].x: "),
                "{error}"
            );
        }
    }
}
