//! Validates the keys of a form that runs a built-in algorithm.

use super::keys::AlgorithmKeys;
use super::text::SuiteText;
use crate::input::{Mistake, Spanned, suggestion};
use crate::suite::algorithm_code::AlgorithmCode;
use crate::suite::algorithms::Algorithm;
use crate::suite::kernel_files::KernelFiles;

pub fn validate(
    text: &SuiteText,
    keys: &AlgorithmKeys<'_>,
    table_name: &Spanned<String>,
    options: &str,
    files: &mut KernelFiles<'_>,
) -> Result<AlgorithmCode, Mistake> {
    let name = keys.name.get_ref();
    let algorithm = Algorithm::named(name).ok_or_else(|| {
        let hint = suggestion(name, Algorithm::all().map(|algorithm| algorithm.name));
        text.mistake(keys.name, format!("there is no workload `{name}`{hint}"))
    })?;
    let file = match keys.source {
        Some(path) => (files.get(path.get_ref(), options, true))
            .map_err(|error| text.mistake(path, format!("{error:#}")))?,
        None if algorithm.has_kernel => {
            let message = format!("the workload `{name}` needs the `source` of its kernels");
            return Err(text.mistake(table_name, message));
        }
        None => KernelFiles::placeholder(),
    };
    Ok(AlgorithmCode::new(algorithm, file, text.line_of(keys.source.unwrap_or(table_name))))
}
