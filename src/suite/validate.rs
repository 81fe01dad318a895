//! A suite file to a suite, or to the first mistake in it.

use super::file::{Entry, Key, Places, SuiteFile, Table};
use super::locate::Origin;
use super::workload::{self, WorkloadCode};
use super::{Benchmark, Code, Count, Form, PORTABLE_FORM, Requirement, Snippet, Suite};
use crate::embedded;
use crate::hardware;
use crate::input::Spanned;
use crate::input::{Mistake, TextFile, suggestion};
use crate::kernel::{self};
use crate::lang::Scalar;
use std::collections::BTreeMap;

const FORMAT_VERSION: u32 = 1;

const MAX_SUITE_BYTES: usize = 1 << 20;
const MAX_BENCHMARKS: usize = 1024;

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
    pub origin: &'a Origin,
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

    pub fn refuse(&self, places: Places, why: &str) -> Result<(), Mistake> {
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

    pub fn snippet(&self, text: &Spanned<String>) -> Snippet {
        // TOML drops a line break that directly follows the opening quotes.
        let written = &self.file.text[text.span()];
        let starts_below = written.starts_with("\"\"\"\n") || written.starts_with("'''\n");
        let line = self.file.line_of(text.span().start) + usize::from(starts_below);
        Snippet { text: text.get_ref().clone(), line }
    }
}
