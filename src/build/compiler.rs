//! One process of the pool. It opens the device, and then builds each program that it is sent.

use super::binary::Binary;
use super::{cubin, special_target};
use crate::device::signatures;
use crate::device::{Device, Source, become_child, discover};
use crate::hardware::{Dialect, Target};
use crate::process::Parent;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

/// The hidden command that starts such a process.
pub const ROLE: &str = "internal-compiler";

#[derive(Serialize, Deserialize)]
pub enum CompilerRequest {
    Open { index: usize, saves_listings: bool, cache: Option<PathBuf> },
    Build(Arc<Source>),
}

#[derive(Serialize, Deserialize)]
pub enum CompilerReply {
    Opened(Result<(), String>),
    /// The error is the compiler's log.
    Built(Result<Binary, String>),
}

struct Compiler {
    device: Rc<dyn Device>,
    /// The cache of an NVIDIA driver, which no other process uses.
    cache: Option<PathBuf>,
    saves_listings: bool,
    is_amd: bool,
}

pub fn serve() -> ! {
    let parent: Parent<CompilerRequest, CompilerReply> = become_child();
    let mut compiler = Err("the device is not open".to_owned());
    loop {
        parent.send(&match parent.receive() {
            CompilerRequest::Open { index, saves_listings, cache } => {
                compiler = Compiler::open(index, saves_listings, cache);
                CompilerReply::Opened(compiler.as_ref().map(drop).map_err(Clone::clone))
            }
            CompilerRequest::Build(source) => CompilerReply::Built(
                compiler.as_ref().map_err(Clone::clone).and_then(|open| open.build(&source)),
            ),
        });
    }
}

impl Compiler {
    fn open(index: usize, saves_listings: bool, cache: Option<PathBuf>) -> Result<Self, String> {
        let (found, _) = discover();
        let found = found.get(index).ok_or("it is no longer listed")?;
        let device = found.open().map_err(|error| error.to_string())?;
        let is_amd = Target::new(&found.reported, None).core.dialect == Some(Dialect::Amdgcn);
        Ok(Self { device, cache, saves_listings, is_amd })
    }

    fn build(&self, source: &Source) -> Result<Binary, String> {
        let folder = self.saves_listings.then(|| tempfile::tempdir().ok()).flatten();
        let saving = |folder: &tempfile::TempDir| {
            let options = format!("{} -save-temps={}/k", source.options, folder.path().display());
            self.device.build(&Source { options, ..source.clone() }).ok()
        };
        // A driver may refuse that option.
        let program =
            folder.as_ref().and_then(saving).map_or_else(|| self.device.build(source), Ok);
        let take_cubin = |ptx: &[u8]| cubin::take_from_cache(self.cache.as_ref()?, ptx);
        let program = program.and_then(|built| {
            special_target::finish(&*self.device, source, built, |marked| drop(take_cubin(marked)))
        });
        // Standard error is shown under --verbose.
        let program = program.inspect_err(|log| say!("{}", log.trim_end()))?;
        let from_driver = program.binary().unwrap_or_default();
        let kernels = if self.is_amd { program.kernel_names() } else { Vec::new() };
        let first = kernels.first().and_then(|name| program.kernel(name).ok());
        let warp_size = first.and_then(|kernel| kernel.limits().preferred_multiple);
        let cubin = take_cubin(&from_driver).unwrap_or_default();

        let files =
            folder.iter().flat_map(|folder| std::fs::read_dir(folder.path())).flatten().flatten();
        let listings = files
            .map(|file| (file.file_name().to_string_lossy().into_owned(), file.path()))
            .filter(|(name, _)| name.ends_with(".isa") || name.ends_with(".s"))
            .filter_map(|(name, path)| Some((name, std::fs::read_to_string(path).ok()?)));
        Ok(Binary {
            from_driver,
            cubin,
            listings: listings.collect(),
            warp_size,
            signatures: signatures(&*self.device, source, &*program),
            ..Binary::default()
        })
    }
}
