//! The name of a row in a comparison.

use crate::result::suite_of;
use crate::result::{Params, SIZE, binary, describe_problem};
use crate::suite::is_built_in;

/// The id, followed by the whole problem if the id has several rows, and otherwise by just the
/// size.
pub fn row_name(id: &str, problem: &Params, is_alone: bool) -> String {
    match (is_alone, problem.get(SIZE)) {
        (true, None) => id.to_owned(),
        (true, Some(size)) => format!("{id} {}", binary(*size)),
        (false, _) => format!("{id} {}", describe_problem(problem, is_built_in(suite_of(id))))
            .trim_end()
            .to_owned(),
    }
}
