//! Validates the keys of a form that is a whole kernel.

use super::arguments;
use super::keys::KernelKeys;
use super::text::SuiteText;
use crate::input::Mistake;
use crate::lang::{Outline, Scalar};
use crate::suite::includes::Search;
use crate::suite::kernel_files::KernelFiles;
use crate::suite::sweep::Sweep;
use crate::suite::whole::WholeKernel;

pub fn validate(
    text: &SuiteText,
    keys: &KernelKeys<'_>,
    files: &mut KernelFiles<'_>,
) -> Result<WholeKernel, Mistake> {
    let file = (files.get(keys.source.get_ref(), Search::Beside))
        .map_err(|error| text.mistake(keys.source, format!("{error:#}")))?;
    let kernel = WholeKernel {
        asks_for_more_dimensions: file.text.contains("get_")
            && Outline::new(&file.text).dimensions(keys.kernel_name.get_ref()) > 1,
        source: file.source,
        text: file.text,
        folder: file.folder,
        may_read_width: file.may_read_width,
        name: text.snippet(keys.kernel_name),
        arguments: arguments::validate(
            &text.file,
            keys.arguments,
            keys.ty.unwrap_or(Scalar::Uint),
        )?,
        expected: keys.expected.map(|expected| text.snippet(expected)),
    };
    if let Some(expected) = keys.expected {
        let message = "`expected` describes a buffer named `out`, and there is none";
        text.require(kernel.out_type().is_some(), expected, message)?;
    }
    Ok(kernel)
}

pub fn check_against_sweep(
    text: &SuiteText,
    kernel: &WholeKernel,
    sweep: &Sweep,
) -> Result<(), Mistake> {
    let has_several_widths = sweep.width.as_ref().is_some_and(|widths| widths.values().len() > 1);
    if has_several_widths && !kernel.may_read_width() {
        let message = "`ops` is multiplied by each `width`, but the kernel never uses WIDTH";
        return Err(text.file.mistake_at_line(kernel.name.line, message));
    }
    // A step that the host cannot parse can still run on the device. `expected` runs only on the
    // host, so it is an error if the host cannot parse it.
    if let Some(expected) = &kernel.expected
        && let Err(why) = kernel.parse_expected(&expected.text, &sweep.define_combinations()[0], 1)
    {
        let message = format!("gpubench cannot read `expected`: {why}");
        return Err(text.file.mistake_at_line(expected.line, message));
    }
    Ok(())
}
