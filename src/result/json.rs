//! JSON laid out for people and for diffs: indented, with each point on one line.

use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};
use std::io::{Result, Write};

/// The file, its benchmarks, one row and its points. What lies deeper is written compactly.
const INDENTED_LEVELS: usize = 4;

pub fn to_text(data: &impl Serialize) -> serde_json::Result<String> {
    let mut bytes = Vec::new();
    let layout = JsonLayout { pretty: PrettyFormatter::new(), depth: 0 };
    data.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, layout))?;
    bytes.push(b'\n');
    Ok(String::from_utf8(bytes).expect("JSON is UTF-8"))
}

struct JsonLayout {
    pretty: PrettyFormatter<'static>,
    depth: usize,
}

/// Hands each method on to the formatter for the depth, with the change of depth before and after it.
macro_rules! by_depth {
    ($($method:ident($($first:ident)?) $opens:literal $closes:literal;)+) => {$(
        fn $method<W: ?Sized + Write>(&mut self, writer: &mut W $(, $first: bool)?) -> Result<()> {
            self.depth += $opens;
            let is_indented = self.depth <= INDENTED_LEVELS;
            self.depth -= $closes;
            if is_indented { self.pretty.$method(writer $(, $first)?) } else { CompactFormatter.$method(writer $(, $first)?) }
        }
    )+};
}

impl Formatter for JsonLayout {
    by_depth! {
        begin_array() 1 0;
        begin_array_value(first) 0 0;
        end_array_value() 0 0;
        end_array() 0 1;
        begin_object() 1 0;
        begin_object_key(first) 0 0;
        begin_object_value() 0 0;
        end_object_value() 0 0;
        end_object() 0 1;
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn the_text_reads_back_as_the_same_data() {
        let data = json!({"a\"": [1, {"b": null}], "rows": [{"points": [{"c": [0.1]}, {}]}], "d": [], "e": "\n"});
        let text = super::to_text(&data).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), data);
        assert!(text.contains("\n        {\"c\":[0.1]},\n"));
    }
}
