//! A suite file to a suite, or to the first mistake in it.

use super::file::{Entry, Key, Places, SuiteFile, Table};
use super::locate::Origin;
use super::workload::{self, WorkloadCode};
use super::{
    Benchmark, Code, Count, Form, PORTABLE_FORM, Requirement, Snippet, Step, Suite, Sweep,
    WholeKernel, arguments,
};
use crate::embedded;
use crate::hardware;
use crate::input::Spanned;
use crate::input::{Mistake, TextFile, suggestion};
use crate::kernel::{self, Expected, Scalar, Variant};
use std::collections::BTreeMap;

const FORMAT_VERSION: u32 = 1;

const MAX_SUITE_BYTES: usize = 1 << 20;
const MAX_BENCHMARKS: usize = 1024;
const MAX_STEP_BYTES: usize = 64 << 10;

pub fn suite(file: &TextFile, origin: &Origin) -> Result<Suite, Mistake> {
    if file.text.len() > MAX_SUITE_BYTES {
        return Err(Mistake::plain(format!(
            "{} is larger than a suite's limit of 1 MiB",
            file.name
        )));
    }
    let suite: SuiteFile = file.parse_toml()?;
    let validator = Validator { file, origin, suite: &suite };
    if let Some(version) = &suite.format_version {
        let message =
            format!("this gpubench reads suites of format version {FORMAT_VERSION}; update it");
        validator.require(*version.get_ref() == FORMAT_VERSION, version, &message)?;
    }
    validator.names(std::iter::once(&suite.name))?;
    validator.require(
        !suite.benchmark.is_empty(),
        &suite.name,
        "the suite has no [[benchmark]]",
    )?;
    validator.require(
        suite.benchmark.len() <= MAX_BENCHMARKS,
        &suite.name,
        &format!("a suite has at most {MAX_BENCHMARKS} benchmarks"),
    )?;
    let names = || suite.benchmark.iter().map(|entry| &entry.name);
    validator.names(names())?;
    if let Some(baseline) = &suite.baseline {
        let hint = suggestion(baseline.get_ref(), names().map(|name| name.get_ref().as_str()));
        let message = format!("the suite has no benchmark of this name{hint}");
        validator.require(names().any(|name| name == baseline), baseline, &message)?;
    }
    Ok(Suite {
        name: suite.name.get_ref().clone(),
        description: suite.description.clone(),
        benchmarks: (suite.benchmark.iter())
            .map(|entry| validator.benchmark(entry))
            .collect::<Result<_, _>>()?,
    })
}

pub struct Validator<'a> {
    pub file: &'a TextFile,
    origin: &'a Origin,
    pub suite: &'a SuiteFile,
}

pub fn value<T: Clone>(key: &Key<T>) -> Option<T> {
    key.as_ref().map(|spanned| spanned.get_ref().clone())
}

pub fn entries<T>(table: &Key<Table<T>>) -> impl Iterator<Item = (&Spanned<String>, &T)> {
    table.iter().flat_map(Spanned::get_ref)
}

impl Validator<'_> {
    pub fn require<T>(
        &self,
        holds: bool,
        place: &Spanned<T>,
        message: &str,
    ) -> Result<(), Mistake> {
        if holds { Ok(()) } else { Err(self.file.mistake(place.span(), message)) }
    }

    fn refuse(&self, places: Places, why: &str) -> Result<(), Mistake> {
        match places.into_iter().next() {
            Some((key, span)) => Err(self.file.mistake(span, format!("`{key}` {why}"))),
            None => Ok(()),
        }
    }

    fn names<'n>(&self, names: impl Iterator<Item = &'n Spanned<String>>) -> Result<(), Mistake> {
        let mut seen = std::collections::HashSet::new();
        for name in names {
            let text = name.get_ref();
            let is_valid = !text.is_empty()
                && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
            self.require(is_valid, name, "a name is made of a-z, 0-9 and _")?;
            self.require(seen.insert(text), name, &format!("the name `{text}` is used twice"))?;
        }
        Ok(())
    }

    fn benchmark(&self, entry: &Entry) -> Result<Benchmark, Mistake> {
        let id =
            |name: &Spanned<String>| format!("{}/{}", self.suite.name.get_ref(), name.get_ref());
        if let Some(tolerance) = &entry.tolerance {
            let message = "the tolerance is a relative error from 0 to 0.1";
            self.require((0.0..=0.1).contains(tolerance.get_ref()), tolerance, message)?;
        }
        if let Some(drift) = &entry.drift {
            self.require(
                (0.0..=1.0).contains(drift.get_ref()),
                drift,
                "the drift is a fraction from 0 to 1",
            )?;
        }
        let mut forms = vec![self.form(PORTABLE_FORM, entry, entry)?];
        self.names(entry.form.iter().map(|form| &form.name))?;
        for form in &entry.form {
            let name = form.name.get_ref();
            self.require(
                name != PORTABLE_FORM,
                &form.name,
                "this is the name of the benchmark's own form",
            )?;
            self.require(form.form.is_empty(), &form.name, "a form has no forms of its own")?;
            self.refuse(
                form.benchmark_keys(),
                "belongs to the benchmark: move it above the forms",
            )?;
            forms.push(self.form(name, form, entry)?);
        }
        let options = [self.suite.options.clone(), value(&entry.options)];
        // In a checkout `suites/int.toml` is read from disk, but is still ours until it is edited.
        let is_unedited = embedded::file(self.file.name.as_ref()) == Some(&self.file.text)
            && forms.iter().all(|form| match &form.code {
                Code::Step(_) => true,
                Code::Kernel(_) => false,
                Code::Workload(code) => code.is_built_in(),
            });
        Ok(Benchmark {
            id: id(&entry.name),
            description: value(&entry.description),
            row: value(&entry.row),
            baseline: self.suite.baseline.as_ref().map(id),
            options: options.into_iter().flatten().collect::<Vec<_>>().join(" "),
            tolerance: value(&entry.tolerance).unwrap_or(0.0),
            drift: value(&entry.drift),
            derive: value(&entry.derive).unwrap_or_default(),
            floors: self.by_architecture(entries(&entry.floor))?,
            forms,
            suite_file: self.file.clone(),
            is_built_in: is_unedited || matches!(self.origin, Origin::BuiltIn),
        })
    }

    fn form(&self, name: &str, entry: &Entry, benchmark: &Entry) -> Result<Form, Mistake> {
        let missing = |what: &str| {
            self.file.mistake(entry.name.span(), format!("`{}` needs {what}", entry.name.get_ref()))
        };
        let ty = value(&entry.ty).or(value(&benchmark.ty));
        let code = match (&benchmark.workload, &entry.source, &entry.step) {
            (Some(name), ..) => Code::Workload(self.workload(name, entry)?),
            (_, Some(source), _) => Code::Kernel(self.whole_kernel(source, entry, ty)?),
            (_, None, Some(text)) => {
                let ty = ty.ok_or_else(|| missing("a `type`, such as \"uint\" or \"float\""))?;
                Code::Step(self.step(text, ty, entry, benchmark)?)
            }
            (None, None, None) => {
                return Err(missing("a `step`, the `source` of a kernel, or a `workload`"));
            }
        };
        let (ops, sweep) = if let Code::Workload(code) = &code {
            (Count::Number(1.0), self.sweep(entry, benchmark, Some(code.workload()))?)
        } else {
            if let Some(quick) = &benchmark.quick {
                return Err(self.file.mistake(quick.span(), "`quick` belongs to a `workload`"));
            }
            let ops = (entry.ops.as_ref().or(benchmark.ops.as_ref()))
                .ok_or_else(|| missing("`ops`, the operations in one step or iteration"))?;
            let sweep = self.sweep(entry, benchmark, None)?;
            for defines in sweep.define_combinations() {
                kernel::count(ops.get_ref(), &defines)
                    .map_err(|why| self.file.mistake(ops.span(), why))?;
            }
            (ops.get_ref().clone(), sweep)
        };
        if let Code::Kernel(whole) = &code {
            self.kernel_fits_sweep(whole, &sweep)?;
        }
        let mut requires = (entry.requires.iter())
            .map(|text| {
                Requirement::parse(text.get_ref())
                    .map_err(|why| self.file.mistake(text.span(), why))
            })
            .collect::<Result<Vec<_>, _>>()?;
        match &code {
            Code::Step(step) => requires.extend(kernel::implied_requirements(step)),
            Code::Kernel(_) | Code::Workload(_) => {
                requires.extend(ty.and_then(Scalar::extension).map(Requirement::extension))
            }
        }
        let instructions = self.by_architecture(
            entries(&benchmark.instructions).chain(entries(&entry.instructions)),
        )?;
        Ok(Form { instructions, name: name.to_owned(), requires, ops, sweep, code })
    }

    fn step(
        &self,
        text: &Spanned<String>,
        ty: Scalar,
        entry: &Entry,
        benchmark: &Entry,
    ) -> Result<Step, Mistake> {
        self.refuse(entry.kernel_keys(), "belongs to a kernel from a `source`, not to a `step`")?;
        for (key, most) in [
            (&entry.ring, 256),
            (&entry.unroll, 4096),
            (&entry.weight, 4096),
            (&entry.loop_length, 4096),
            (&entry.local_bytes, 1 << 20),
            (&entry.reqd_work_group_size, 4096),
            (&entry.registers, 256),
        ] {
            if let Some(number) = key {
                let message = format!("this is a number from 1 to {most}");
                self.require((1..=most).contains(number.get_ref()), number, &message)?;
            }
        }
        if let Some(packed) = &entry.packed {
            self.require(ty == Scalar::Half || !packed.get_ref(), packed, "only `half` is packed")?;
        }
        let other_type = entry.other_type.as_ref().or(benchmark.other_type.as_ref());
        if let Some(other) = other_type {
            let is_alike =
                other.get_ref().bits() == ty.bits() && value(&entry.packed) != Some(true);
            self.require(
                is_alike,
                other,
                "`other_type` must be as large as `type`, and not packed",
            )?;
        }
        let mut step = Step {
            ty,
            other_type: other_type.map(|other| *other.get_ref()),
            packed: value(&entry.packed).unwrap_or(false),
            text: self.snippet(text),
            reference: value(&entry.reference),
            preamble: entry.preamble.as_ref().map(|text| self.snippet(text)),
            ring: value(&entry.ring),
            unroll: value(&entry.unroll),
            weight: value(&entry.weight).or(value(&benchmark.weight)).unwrap_or(1),
            loop_length: value(&entry.loop_length).or(value(&benchmark.loop_length)),
            local_bytes: value(&entry.local_bytes).or(value(&benchmark.local_bytes)),
            reqd_work_group_size: value(&entry.reqd_work_group_size)
                .or(value(&benchmark.reqd_work_group_size)),
            registers: value(&entry.registers),
            ranges: Default::default(),
        };
        let has_directive = step.text.text.lines().any(|line| line.trim_start().starts_with('#'));
        self.require(!has_directive, text, "a step holds no `#` lines; put them in `preamble`")?;
        self.require(
            step.text.text.len() <= MAX_STEP_BYTES,
            &entry.name,
            "a step is at most 64 KiB",
        )?;
        let has_chain = !kernel::chain_variables(&step).is_empty();
        self.require(has_chain, text, "a step works on at least one of `x`, `y`, `z` and `w`")?;
        for (name, &[low, high]) in
            entries(if entry.ranges.is_some() { &entry.ranges } else { &benchmark.ranges })
        {
            let ty = kernel::variable_type(&step, name.get_ref()).ok_or_else(|| {
                self.file.mistake(name.span(), "a range is for one of x, y, z, w, c and d")
            })?;
            let is_valid = low.as_f64() <= high.as_f64()
                && [low, high].iter().all(|end| arguments::fits(*end, ty));
            self.require(
                is_valid,
                name,
                &format!("a range is [least, greatest] of type {}", ty.name()),
            )?;
            step.ranges.insert(name.get_ref().clone(), [low, high]);
        }
        Ok(step)
    }

    fn workload(&self, name: &Spanned<String>, entry: &Entry) -> Result<WorkloadCode, Mistake> {
        self.refuse(entry.keys_outside_workloads(), "does not apply to a `workload`")?;
        let workload =
            workload::find(name.get_ref()).map_err(|why| self.file.mistake(name.span(), why))?;
        let span = entry.source.as_ref().unwrap_or(&entry.name).span();
        WorkloadCode::read(
            workload,
            self.origin,
            value(&entry.source).as_deref(),
            self.file.line_of(span.start),
        )
        .map_err(|error| self.file.mistake(span, format!("{error:#}")))
    }

    fn whole_kernel(
        &self,
        source: &Spanned<String>,
        entry: &Entry,
        ty: Option<Scalar>,
    ) -> Result<WholeKernel, Mistake> {
        self.refuse(entry.step_keys(), "belongs to a `step`, not to a kernel from a `source`")?;
        let (text, folder) = (self.origin.read_beside(source.get_ref()))
            .map_err(|error| self.file.mistake(source.span(), format!("{error:#}")))?;
        let kernel = WholeKernel {
            text: super::includes::expand(self.origin, source.get_ref(), &text)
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

    fn kernel_fits_sweep(&self, whole: &WholeKernel, sweep: &Sweep) -> Result<(), Mistake> {
        let may_read_width = ["WIDTH", "#include"].iter().any(|word| whole.text.contains(word));
        if sweep.width.as_ref().is_some_and(|widths| widths.values().len() > 1) && !may_read_width {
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

    /// A later entry replaces an earlier one.
    fn by_architecture<'t, T: Clone + 't>(
        &self,
        table: impl Iterator<Item = (&'t Spanned<String>, &'t T)>,
    ) -> Result<BTreeMap<String, T>, Mistake> {
        let known = || hardware::tags().chain(["ptx"]);
        let entry = |(name, value): (&Spanned<String>, &T)| {
            let message =
                format!("this is no known architecture{}", suggestion(name.get_ref(), known()));
            self.require(known().any(|tag| tag == name.get_ref()), name, &message)?;
            Ok((name.get_ref().clone(), value.clone()))
        };
        table.map(entry).collect()
    }

    fn snippet(&self, text: &Spanned<String>) -> Snippet {
        // TOML drops a line break that directly follows the opening quotes.
        let written = &self.file.text[text.span()];
        let starts_below = written.starts_with("\"\"\"\n") || written.starts_with("'''\n");
        let line = self.file.line_of(text.span().start) + usize::from(starts_below);
        Snippet { text: text.get_ref().clone(), line }
    }
}
