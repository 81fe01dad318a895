//! JSON laid out for people and for diffs: indented, with each point on one line.

use serde::Serialize;
use serde_json::Value;

/// Each member of an array under one of these keys is written compactly, on a line of its own.
const ROW_KEYS: [&str; 3] = ["points", "other_forms", "rows"];
const COMPACT_KEYS: [&str; 7] =
    ["params", "problem_axes", "launch", "samples", "interval_95", "extensions", "derived"];

pub fn to_text(data: &impl Serialize) -> serde_json::Result<String> {
    Ok(to_nested_text(data, 0)? + "\n")
}

/// The text of a value that lies `depth` levels deep in a file. Its first line is not indented.
pub fn to_nested_text(data: &impl Serialize, depth: usize) -> serde_json::Result<String> {
    let mut text = String::new();
    write(&serde_json::to_value(data)?, "", depth, &mut text);
    Ok(text)
}

fn write(value: &Value, key: &str, depth: usize, text: &mut String) {
    let (brackets, members): (_, Vec<(Option<&str>, &Value)>) = match value {
        Value::Array(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
        Value::Object(map) => {
            (['{', '}'], map.iter().map(|(key, item)| (Some(&**key), item)).collect())
        }
        _ => ([' '; 2], Vec::new()),
    };
    if members.is_empty() || COMPACT_KEYS.contains(&key) {
        return text.push_str(&value.to_string());
    }
    text.push(brackets[0]);
    for (index, (name, member)) in members.into_iter().enumerate() {
        text.push_str(if index == 0 { "\n" } else { ",\n" });
        text.push_str(&"  ".repeat(depth + 1));
        match name {
            Some(name) => {
                text.push_str(&format!("{}: ", Value::from(name)));
                write(member, name, depth + 1, text);
            }
            None if ROW_KEYS.contains(&key) => text.push_str(&member.to_string()),
            None => write(member, "", depth + 1, text),
        }
    }
    text.push_str(&format!("\n{}{}", "  ".repeat(depth), brackets[1]));
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn the_text_reads_back_as_the_same_data() {
        let data =
            json!({"a\"": [1, {"b": null}], "points": [{"c": [0.1]}, {}], "d": [], "e": "\n"});
        let text = super::to_text(&data).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), data);
        assert!(text.contains("\n    {\"c\":[0.1]},\n"));
    }
}
