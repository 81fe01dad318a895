//! The keys of a form that is a whole kernel.

use super::file::Entry;
use super::validate::Validator;
use super::{Sweep, WholeKernel, arguments, includes};
use crate::input::{Mistake, Spanned};
use crate::kernel::{self, Expected, Variant};
use crate::lang::Scalar;

impl Validator<'_> {
    pub(super) fn whole_kernel(
        &self,
        source: &Spanned<String>,
        entry: &Entry,
        ty: Option<Scalar>,
    ) -> Result<WholeKernel, Mistake> {
        self.refuse(entry.step_keys(), "belongs to a `step`, not to a kernel from a `source`")?;
        let (text, folder) = (self.origin.read_beside(source.get_ref()))
            .map_err(|error| self.file.mistake(source.span(), format!("{error:#}")))?;
        let kernel = WholeKernel {
            text: includes::expand(self.origin, source.get_ref(), &text, false)
                .map_err(|error| self.file.mistake(source.span(), error.to_string()))?,
            source: text,
            folder,
            name: self.snippet(entry.kernel.as_ref().unwrap_or(&entry.name)),
            arguments: arguments::validate(
                self.file,
                &entry.arguments,
                ty.unwrap_or(Scalar::Uint),
            )?,
            expected: entry.expected.as_ref().map(|text| self.snippet(text)),
        };
        if let Some(expected) = &entry.expected {
            let message = "`expected` describes a buffer named `out`, and there is none";
            self.require(kernel::out_type(&kernel).is_some(), expected, message)?;
        }
        Ok(kernel)
    }

    pub(super) fn kernel_fits_sweep(
        &self,
        whole: &WholeKernel,
        sweep: &Sweep,
    ) -> Result<(), Mistake> {
        if sweep.width.as_ref().is_some_and(|widths| widths.values().len() > 1)
            && !whole.may_read_width()
        {
            let message = "`ops` is multiplied by each `width`, but the kernel never uses WIDTH";
            return Err(self.file.mistake_at_line(whole.name.line, message));
        }
        // Only the host reads `expected`, so what it cannot read is of no use at all.
        let variant = Variant { defines: sweep.define_combinations().remove(0), width: 1, ilp: 1 };
        match whole
            .expected
            .as_ref()
            .map(|text| (text.line, Expected::new(whole, &text.text, &variant)))
        {
            Some((line, Err(why))) => Err(self
                .file
                .mistake_at_line(line, format!("gpubench cannot read `expected`: {why}"))),
            _ => Ok(()),
        }
    }
}
