//! The measuring process's side of a build: it loads the pool's binaries, each once.

use super::binary::{Binary, BuildError, Built};
use super::special_target;
use crate::device::signatures;
use crate::device::{Device, Program, Source};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// Asks the pool for a program's binary.
pub type Fetch = Rc<dyn Fn(&Arc<Source>) -> Built>;

type Loaded = Result<(Rc<dyn Program>, Option<Arc<Binary>>), BuildError>;

pub struct Loader {
    device: Rc<dyn Device>,
    /// `None` where programs are built in this process.
    fetch: RefCell<Option<Fetch>>,
    loaded: RefCell<HashMap<Arc<Source>, Loaded>>,
    own_builds: Cell<usize>,
}

impl Loader {
    pub fn new(device: Rc<dyn Device>, fetch: Option<Fetch>) -> Self {
        Self { device, fetch: fetch.into(), loaded: RefCell::default(), own_builds: Cell::new(0) }
    }

    pub fn uses_pool(&self) -> bool {
        self.fetch.borrow().is_some()
    }

    /// For a driver that cannot run its own binaries. Every program is built in this process from now on.
    pub fn leave_pool(&self) {
        self.fetch.take();
        self.loaded.borrow_mut().retain(|_, loaded| matches!(loaded, Ok((_, None))));
    }

    /// How many programs this process has compiled for itself since the last call.
    pub fn take_own_builds(&self) -> usize {
        self.own_builds.take()
    }

    pub fn program(&self, source: &Arc<Source>) -> Result<Rc<dyn Program>, BuildError> {
        self.cached(source).map(|(program, _)| program)
    }

    /// The binary of the very program that `program` gives.
    pub fn binary(&self, source: &Arc<Source>) -> Built {
        let (program, binary) = self.cached(source)?;
        Ok(binary.unwrap_or_else(|| {
            Arc::new(Binary {
                from_driver: program.binary().unwrap_or_default(),
                signatures: signatures(&*self.device, source, &*program),
                ..Binary::default()
            })
        }))
    }

    pub fn forget(&self, source: &Source) {
        self.loaded.borrow_mut().remove(source);
    }

    fn cached(&self, source: &Arc<Source>) -> Loaded {
        if let Some(known) = self.loaded.borrow().get(source) {
            return known.clone();
        }
        let loaded = self.load(source);
        self.loaded.borrow_mut().insert(source.clone(), loaded.clone());
        loaded
    }

    fn load(&self, source: &Arc<Source>) -> Loaded {
        let fetch = self.fetch.borrow().clone();
        match fetch.map(|fetch| fetch(source)) {
            Some(Ok(binary)) => {
                let load = |bytes: &[u8]| {
                    (!bytes.is_empty()).then(|| self.device.load(source, bytes).ok()).flatten()
                };
                if let Some(program) = load(&binary.cubin) {
                    return Ok((program, Some(binary)));
                }
                if let Some(program) = load(&binary.from_driver) {
                    let loaded = Binary { cubin: Vec::new(), ..Binary::clone(&binary) };
                    return Ok((program, Some(Arc::new(loaded))));
                }
            }
            Some(Err(BuildError::NoCompiler(_))) | None => {}
            Some(Err(error)) => return Err(error),
        }
        self.own_builds.set(self.own_builds.get() + 1);
        let built = (self.device.build(source))
            .and_then(|program| special_target::finish(&*self.device, source, program, |_| {}));
        // Standard error is shown under --verbose.
        let built = built.inspect_err(|log| say!("{}", log.trim_end()));
        built.map(|program| (program, None)).map_err(BuildError::Refused)
    }
}
