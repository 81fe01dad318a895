//! The way in which the binaries of one device's driver are read.

use super::listing::Compiled;
use super::{amd, cubin, nvidia, rusticl};
use crate::build::Binary;
use crate::hardware::{Dialect, Mesa, Reported, Target};

#[derive(Clone, Copy)]
pub enum Reader {
    Nvidia {
        capability: u32,
    },
    Amd,
    /// On AMD's chips.
    Mesa(Mesa),
}

impl Reader {
    /// The error says why the driver's code cannot be read.
    pub fn of(reported: &Reported) -> Result<Self, &'static str> {
        Self::for_target(&Target::new(reported, None))
    }

    pub fn for_target(target: &Target) -> Result<Self, &'static str> {
        match (target.core.dialect, target.core.capability(), target.mesa) {
            (Some(Dialect::Amdgcn), _, driver) => Ok(driver.map_or(Self::Amd, Self::Mesa)),
            (_, Some(capability), _) if target.dialect == Some(Dialect::Ptx) => {
                Ok(Self::Nvidia { capability })
            }
            _ => Err(
                "only the machine code of AMD's GPUs, and of NVIDIA's under its own driver, is read",
            ),
        }
    }

    /// Gives one outcome for each binary.
    pub fn disassemble(self, binaries: &[&Binary]) -> Vec<Result<Compiled, String>> {
        let read: fn(&Binary) -> Result<Compiled, String> = match self {
            Self::Nvidia { capability } => return nvidia::disassemble(binaries, capability),
            Self::Amd => |binary| amd::from_object(&binary.from_driver),
            Self::Mesa(Mesa::Clover) => |binary| amd::from_printed(&binary.printed),
            Self::Mesa(Mesa::Rusticl) => |binary| rusticl::from_printed(&binary.printed),
        };
        binaries.iter().map(|binary| read(binary)).collect()
    }

    /// One kernel's registers, where finding them needs no other program.
    pub fn registers(self, binary: &Binary, name: &str) -> Option<u32> {
        match self {
            Self::Nvidia { .. } => {
                cubin::kernels(&binary.cubin).iter().find(|kernel| kernel.name == name)?.registers
            }
            Self::Mesa(_) => {
                self.disassemble(&[binary]).remove(0).ok()?.listings.get(name)?.registers
            }
            Self::Amd => None,
        }
    }
}
