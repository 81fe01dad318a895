//! A user's whole kernel on a device.

use crate::device::{Arg, Buffer, Geometry, Kernel, Program};
use crate::kernel::{self, Expected, SEED};
use crate::lang::{self, Scalar, Unsupported, Value};
use crate::suite::{Argument, ArgumentKind, Count, WholeKernel};
use crate::workload::context::Context;
use crate::workload::elements::{GUARD_BYTES, POISON, to_bytes};
use crate::workload::fault::{Fault, Outcome};
use crate::workload::interface::{Launch, Launchable, Problem, Properties, Verification, Work};
use crate::workload::occupancy::GroupNeeds;
use crate::workload::tuning::KernelPlan;
use std::cell::RefCell;
use std::rc::Rc;

pub struct WholeProblem {
    pub context: Rc<Context>,
    pub declared: WholeKernel,
    pub ops: Count,
    pub tolerance: f64,
    /// All tunings share them.
    pub buffers: RefCell<Buffers>,
}

#[derive(Default)]
pub struct Buffers {
    /// The elements that a buffer of no stated length has room for.
    capacity: usize,
    /// With each one's index among the arguments.
    on_device: Vec<(usize, Buffer)>,
    contents: Vec<lang::Buffer>,
}

struct WholeLaunch {
    problem: Rc<WholeProblem>,
    kernel: Box<dyn Kernel>,
    properties: Properties,
    expected: Result<Expected, Unsupported>,
    width: usize,
}

impl Problem for WholeProblem {
    fn bind(
        self: Rc<Self>,
        program: Rc<dyn Program>,
        name: &str,
        plan: &KernelPlan,
    ) -> Outcome<Box<dyn Launchable>> {
        let (declared, variant) = (&self.declared, &plan.variant);
        let mistake = |message: String| Fault::mistake_at(declared.name.line, message);
        let kernel = program
            .kernel(name)
            .map_err(|_| mistake(format!("the source has no kernel named `{name}`")))?;
        let names: Vec<&str> =
            declared.arguments.iter().map(|argument| argument.name.as_str()).collect();
        let mismatch = |why: String| {
            mistake(format!(
                "`{name}` is given ({}), but {why}; change its signature or `arguments`",
                names.join(", ")
            ))
        };
        let limits = kernel.limits();
        if limits.arguments != names.len() {
            return Err(mismatch(format!("takes {} arguments", limits.arguments)));
        }
        let mut local_bytes = limits.local_bytes;
        for (index, argument) in declared.arguments.iter().enumerate() {
            match argument.kind {
                ArgumentKind::Iterations | ArgumentKind::Seed => {
                    kernel.set(index, Arg::Bytes(&SEED.to_le_bytes()))
                }
                ArgumentKind::Value(ty, number) => {
                    kernel.set(index, Arg::Bytes(&to_bytes(&[number.bits(ty)], ty.bytes())))
                }
                ArgumentKind::Local { bytes } => {
                    local_bytes += u64::from(bytes);
                    kernel.set(index, Arg::Local(bytes as usize))
                }
                ArgumentKind::Buffer { .. } => Ok(()),
            }
            .map_err(|error| mismatch(error.to_string()))?;
        }
        let expected = match &declared.expected {
            Some(text) => {
                Expected::new(declared, &text.text, variant).map_err(|why| cannot_evaluate(&why))
            }
            None => Err("the benchmark gives no `expected` output".into()),
        };
        let ops = self.ops.evaluate(&variant.defines).map_err(Fault::failed)?;
        let properties = Properties {
            work: Work::ops(ops * f64::from(variant.width)),
            operand_bytes: declared.out_type().map_or(4, Scalar::bytes).min(4),
            needs: GroupNeeds {
                max_group_size: limits.max_group_size,
                group_size: limits.required_group_size(),
                local_bytes,
                ..GroupNeeds::default()
            },
            ..Properties::default()
        };
        Ok(Box::new(WholeLaunch {
            problem: self,
            kernel,
            properties,
            expected,
            width: variant.width as usize,
        }))
    }
}

impl WholeProblem {
    fn reserve(&self, elements: usize) -> Outcome {
        if elements <= self.buffers.borrow().capacity {
            return Ok(());
        }
        // The old ones go first, so that both need not fit.
        self.buffers.take();
        let capacity = elements.next_power_of_two().max(1 << 12);
        let contents = kernel::fill_buffers(&self.declared, capacity);
        let arguments = self.declared.arguments.iter().enumerate();
        let declared =
            arguments.filter(|(_, argument)| matches!(argument.kind, ArgumentKind::Buffer { .. }));
        let allocate = |((index, _), content): ((usize, _), &lang::Buffer)| {
            Ok((index, self.context.device.buffer(content.bytes.len() + GUARD_BYTES)?))
        };
        let on_device = declared.zip(&contents).map(allocate).collect::<Outcome<_>>()?;
        self.buffers.replace(Buffers { capacity, on_device, contents });
        self.refill()
    }

    fn refill(&self) -> Outcome {
        let buffers = self.buffers.borrow();
        for ((_, buffer), content) in buffers.on_device.iter().zip(&buffers.contents) {
            self.context.device.write(buffer, 0, &guarded(content))?;
        }
        Ok(())
    }
}

impl WholeLaunch {
    /// A kernel that sweeps `width` may well take one vector for each work-item.
    fn reserve(&self, geometry: Geometry) -> Outcome {
        self.problem.reserve(geometry.work_items() * self.width)
    }

    fn launch_on_fresh_buffers(&mut self, geometry: Geometry, iterations: u32) -> Outcome {
        self.reserve(geometry)?;
        self.problem.refill()?;
        self.launch(geometry, iterations).map(drop)
    }

    /// Fails if a launch changes anything past the end of a buffer.
    fn check_bounds(&mut self, geometry: Geometry) -> Outcome {
        self.launch_on_fresh_buffers(geometry, 2)?;
        let buffers = self.problem.buffers.borrow();
        for ((index, buffer), content) in buffers.on_device.iter().zip(&buffers.contents) {
            let Argument { name, kind } = &self.problem.declared.arguments[*index];
            let length = match kind {
                ArgumentKind::Buffer { elements: Some(elements), .. } => *elements as usize,
                _ => geometry.work_items() * self.width,
            };
            let (size, before) = (content.ty.bytes(), guarded(content));
            let changed = self.problem.context.read(buffer, 0, before.len(), |after| {
                Ok((length * size..before.len()).find(|byte| before[*byte] != after[*byte]))
            })?;
            if let Some(byte) = changed {
                return Err(Fault::failed(format!(
                    "it writes out of bounds: to {name}[{}], which has {length} elements; `arguments` can declare more",
                    byte / size
                )));
            }
        }
        Ok(())
    }

    /// Launches and compares these work-items. The inner error says why the host could not.
    fn compare(
        &mut self,
        geometry: Geometry,
        iterations: u32,
        ids: &[usize],
    ) -> Outcome<Result<Vec<Value>, Unsupported>> {
        self.reserve(geometry)?;
        let problem = self.problem.clone();
        let buffers = problem.buffers.borrow();
        let sizes = [geometry.group_size, geometry.work_items()];
        let evaluate = |expected: &Expected| -> Result<Vec<Value>, Unsupported> {
            let values =
                ids.iter().map(|id| expected.run(&buffers.contents, *id, sizes, iterations));
            values.collect::<Result<_, _>>().map_err(|why| cannot_evaluate(&why))
        };
        let values = match self.expected.as_ref().map_err(Clone::clone).and_then(evaluate) {
            Ok(values) => values,
            Err(why) => return Ok(Err(why)),
        };
        self.launch_on_fresh_buffers(geometry, iterations)?;
        let (_, out) = (buffers.on_device.iter())
            .find(|(index, _)| problem.declared.arguments[*index].name == "out")
            .expect("`expected` was validated to have an `out`");
        let size = values[0].ty.bytes();
        problem.context.read(out, 0, geometry.work_items() * size, |output| {
            for (id, value) in ids.iter().zip(&values) {
                let bits = lang::scalar_bits(output, size, *id);
                if !value.admits(bits, problem.tolerance) {
                    return Err(Fault::failed(format!(
                        "wrong output: after {iterations} iterations out[{id}] is {}, and `expected` gives {value}; \
                         see whether the kernel computes something else or stops early",
                        Value::from_bits(value.ty, bits)
                    )));
                }
            }
            Ok(())
        })?;
        Ok(Ok(values))
    }
}

fn guarded(content: &lang::Buffer) -> Vec<u8> {
    [&content.bytes[..], &[POISON; GUARD_BYTES]].concat()
}

fn cannot_evaluate(why: &str) -> Unsupported {
    format!("the host cannot evaluate `expected`, as {why}")
}

impl Launchable for WholeLaunch {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn launch(&mut self, geometry: Geometry, iterations: u32) -> Outcome<Launch> {
        self.reserve(geometry)?;
        for (index, buffer) in &self.problem.buffers.borrow().on_device {
            self.kernel.set(*index, Arg::Buffer(buffer))?;
        }
        for (index, argument) in self.problem.declared.arguments.iter().enumerate() {
            if matches!(argument.kind, ArgumentKind::Iterations) {
                self.kernel.set(index, Arg::Word(iterations))?;
            }
        }
        let timing = self.problem.context.device.launch(&*self.kernel, geometry)?;
        Ok(Launch::of_one_kernel(geometry, timing, None))
    }

    /// A whole kernel keeps no count of its iterations. Its output shows a short loop only if the
    /// host runs the long one, which `check_long_launch` does at the peak.
    fn check_last_launch(&mut self, _: Geometry, _: u32) -> Outcome {
        Ok(())
    }

    fn verify(&mut self, geometry: Geometry) -> Outcome<Verification> {
        self.check_bounds(geometry)?;
        let last = geometry.work_items() - 1;
        let mut values = Vec::new();
        for iterations in [1, 2, 3] {
            match self.compare(geometry, iterations, &[0, last.min(1), last / 2, last])? {
                Ok(more) => values.extend(more),
                Err(why) => return Ok(Verification::Unverified(why)),
            }
        }
        Ok(match values.iter().any(|value| value.differs_from(values[0], self.problem.tolerance)) {
            true => Verification::Verified,
            false => Verification::Unverified(
                "`expected` is the same for every work-item and launch".into(),
            ),
        })
    }

    fn check_long_launch(
        &mut self,
        geometry: Geometry,
        iterations: u32,
    ) -> Outcome<Option<String>> {
        let compared = self.compare(geometry, iterations, &[geometry.work_items() - 1])?;
        let is_checked = compared.is_ok_and(|values| values[0].is_bounded());
        Ok((self.expected.is_ok() && !is_checked)
            .then(|| "only short launches were checked".to_owned()))
    }
}
