//! The way in which the binaries of one device's driver are read.

use super::listing::{Code, Compiled};
use super::{amd, nvidia};
use crate::build::Binary;
use crate::hardware::{Dialect, Reported, Target};

#[derive(Clone, Copy)]
pub enum Reader {
    Nvidia { capability: u32 },
    Amd,
}

impl Reader {
    /// The error says why the driver's code cannot be read.
    pub fn of(reported: &Reported) -> Result<Self, &'static str> {
        let target = Target::new(reported, None);
        match (target.dialect, target.core.capability()) {
            (Some(Dialect::Ptx), Some(capability)) => Ok(Self::Nvidia { capability }),
            (Some(Dialect::Amdgcn), _) => Ok(Self::Amd),
            _ => Err("only the machine code of NVIDIA's and AMD's GPUs is read"),
        }
    }

    /// Gives one outcome for each binary.
    pub fn disassemble(self, binaries: &[&Binary]) -> Vec<Result<Compiled, String>> {
        match self {
            Self::Nvidia { capability } => nvidia::disassemble(binaries, capability),
            Self::Amd => {
                binaries.iter().map(|binary| amd::from_object(&binary.from_driver)).collect()
            }
        }
    }

    /// The machine instructions without their opcodes, where finding them needs no other program.
    pub fn count(self, binary: &Binary) -> Option<Compiled> {
        let Self::Nvidia { capability } = self else { return None };
        let counted = nvidia::count(binary, capability, "the disassembler has not finished");
        counted.ok().filter(|compiled| matches!(compiled.code, Code::Counted { .. }))
    }
}
