//! Work-groups that put a given number of warps on every CU at once.

use super::fault::{Fault, Outcome};
use crate::device::Geometry;
use crate::hardware::Target;
use crate::suite::Groups;

/// A group of this many warps fills the schedulers of most cards evenly.
const SHARED_GROUP_WARPS: u32 = 4;

/// What one kernel allows, beside the device's own limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct GroupNeeds {
    pub max_group_size: Option<u32>,
    pub group_size: Option<u32>,
    /// 32-bit registers for each work-item.
    pub registers: Option<u32>,
    /// For each work-group.
    pub local_bytes: u64,
    pub groups: Groups,
}

/// How full the device is at one point of a sweep.
#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    /// Resident on every CU. `None` is one group: a lone chain, or a batch, which multiplies the
    /// groups for itself.
    pub warps: Option<u32>,
    pub needs: GroupNeeds,
}

impl Occupancy {
    /// As far as is known before the kernel is compiled.
    pub fn geometry(&self, target: &Target) -> Result<Geometry, String> {
        match self.warps {
            Some(warps) => fit(target, warps, self.needs),
            None => one_group(target, self.needs),
        }
    }

    /// With the needs that the compiled kernel turned out to have.
    pub fn for_kernel(&self, compiled: GroupNeeds, target: &Target) -> Outcome<Geometry> {
        let planned = self.needs;
        let needs = GroupNeeds {
            max_group_size: compiled.max_group_size.into_iter().chain(planned.max_group_size).min(),
            group_size: compiled.group_size.or(planned.group_size),
            local_bytes: compiled.local_bytes.max(planned.local_bytes),
            ..planned
        };
        if planned.group_size.is_some_and(|size| Some(size) != needs.group_size) {
            return Err(Fault::unsupported("the kernel requires another size of work-group"));
        }
        Self { needs, ..*self }.geometry(target).map_err(Fault::unsupported)
    }
}

/// A kernel that declares its size may pass the device's usual limit. Its own limit shows whether it has done so.
fn max_group_size(target: &Target, needs: GroupNeeds) -> u32 {
    let of_device = if needs.group_size.is_some() {
        target.max_declared_group_size
    } else {
        target.max_group_size
    };
    needs.max_group_size.unwrap_or(u32::MAX).min(of_device)
}

fn one_group(target: &Target, needs: GroupNeeds) -> Result<Geometry, String> {
    let max_group_size = max_group_size(target, needs);
    if let Some(size) = needs.group_size.filter(|size| *size > max_group_size) {
        return Err(format!("a group of {size} is larger than the limit of {max_group_size}"));
    }
    if let Some(most) = target.local_bytes.filter(|most| needs.local_bytes > *most) {
        return Err(format!(
            "it needs {} bytes of local memory, and a group has at most {most}",
            needs.local_bytes
        ));
    }
    Ok(Geometry { groups: 1, group_size: needs.group_size.unwrap_or(1) as usize })
}

/// Equal groups that hold `warps` on each CU, usually the fewest, or why there are none.
pub fn fit(target: &Target, warps: u32, needs: GroupNeeds) -> Result<Geometry, String> {
    let (core, units) = (&target.core, target.compute_units as usize);
    let max_group_size = max_group_size(target, needs);
    let group = one_group(target, needs)?;
    if !target.profile.has_warps {
        // A thread runs one group at a time, so more of them only queue.
        return Ok(Geometry { groups: units * warps as usize, ..group });
    }
    if core.max_warps.is_some_and(|most| warps > most) {
        return Err(format!("the device holds at most {} warps per CU", target.max_warps));
    }
    if let Some(registers) = needs.registers {
        if let Some(most) = core.max_registers.filter(|most| registers > *most) {
            return Err(format!(
                "it needs {registers} registers, and a work-item has at most {most}"
            ));
        }
        if let Some(most) = core.warps_for_registers(registers).filter(|most| warps > *most) {
            return Err(format!("the registers hold only {most} warps of this kernel"));
        }
    }
    let is_allowed = |groups: &u32| -> bool {
        let warps_per_group = warps / groups;
        let size = warps_per_group * target.warp_size;
        let max_groups = core.max_groups_of(warps_per_group);
        let is_as_asked = match needs.groups {
            Groups::Fewest => true,
            Groups::One => *groups == 1,
            Groups::Several => *groups > 1,
        };
        is_as_asked
            && size <= max_group_size
            && needs.group_size.is_none_or(|required| size == required)
            && max_groups.is_none_or(|most| *groups <= most)
            && core
                .local_bytes
                .is_none_or(|bytes| u64::from(*groups) * needs.local_bytes <= bytes.into())
    };
    let mut allowed = (1..=warps).filter(|groups| warps.is_multiple_of(*groups)).filter(is_allowed);
    let groups = if target.compiler.builds_each_group_size {
        // Each new size costs a build, so nearly all counts of warps share two sizes.
        allowed.max_by_key(|groups| (warps / groups == SHARED_GROUP_WARPS, *groups))
    } else {
        allowed.next()
    };
    let groups = groups
        .ok_or_else(|| format!("{warps} warps do not split into groups that one CU can hold"))?;
    Ok(Geometry {
        groups: units * groups as usize,
        group_size: (warps / groups * target.warp_size) as usize,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::devices::{gtx_770, tahiti};

    fn per_unit(target: &Target, warps: u32, needs: GroupNeeds) -> Option<(usize, usize)> {
        let geometry = fit(target, warps, needs).ok()?;
        Some((geometry.groups / target.compute_units as usize, geometry.group_size))
    }

    #[test]
    fn groups_keep_to_each_cards_limits() {
        let free = GroupNeeds::default();
        assert_eq!(per_unit(&tahiti(), 40, free), Some((10, 256)));
        assert_eq!(per_unit(&tahiti(), 37, free), Some((37, 64)));
        assert_eq!(per_unit(&tahiti(), 41, free), None);
        assert_eq!(per_unit(&gtx_770(), 17, free), Some((1, 544)));
        assert_eq!(per_unit(&gtx_770(), 64, free), Some((2, 1024)));
        assert_eq!(per_unit(&gtx_770(), 37, free), None);
    }

    #[test]
    fn registers_and_local_memory_limit_the_warps() {
        let registers = |count| GroupNeeds { registers: Some(count), ..GroupNeeds::default() };
        assert!(per_unit(&tahiti(), 16, registers(64)).is_some());
        assert!(per_unit(&tahiti(), 17, registers(64)).is_none());
        assert!(per_unit(&gtx_770(), 1, registers(64)).is_none());
        let local = GroupNeeds { local_bytes: 32 << 10, ..GroupNeeds::default() };
        assert_eq!(per_unit(&tahiti(), 8, local), Some((2, 256)));
        assert_eq!(per_unit(&tahiti(), 12, local), None);
    }
}
