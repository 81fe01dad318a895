//! The name of a row in a comparison.

use crate::result::{Params, SIZE, describe_problem, describe_value};

/// The id, followed by the whole problem if the id has several rows, and otherwise by just the
/// size.
pub fn row_name(id: &str, problem: &Params, is_alone: bool) -> String {
    match (is_alone, problem.get(SIZE)) {
        (true, None) => id.to_owned(),
        (true, Some(size)) => format!("{id} {}", describe_value(SIZE, *size)),
        (false, _) => format!("{id} {}", describe_problem(problem)).trim_end().to_owned(),
    }
}
