//! The conversions with a suffix, such as `convert_int_sat_rte`.

use super::float::FloatInterval;
use super::integer::Bits;
use super::scalar::Scalar;
use super::value::{Content, Value};
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    saturates: bool,
    /// By default an integer is rounded towards zero, and a float to the nearest.
    rounding: Option<Rounding>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
enum Rounding {
    #[strum(serialize = "rte")]
    NearestEven,
    #[strum(serialize = "rtz")]
    TowardsZero,
    #[strum(serialize = "rtp")]
    Up,
    #[strum(serialize = "rtn")]
    Down,
}

impl Conversion {
    /// Splits a name such as `convert_intN_sat_rte` into its type and its suffix. `None` if it has no suffix.
    pub fn parse(name: &str) -> Option<(&str, Self)> {
        let (ty, suffix) = name.strip_prefix("convert_")?.split_once('_')?;
        let rounding = match suffix {
            "sat" => None,
            _ => Some(suffix.strip_prefix("sat_").unwrap_or(suffix).parse().ok()?),
        };
        Some((ty, Self { saturates: suffix.starts_with("sat"), rounding }))
    }

    pub(super) fn apply(self, value: Value, to: Scalar) -> Value {
        let content = match (value.content, to.is_float()) {
            (Content::Integer(_), false) if !self.saturates => return value.convert(to),
            (Content::Integer(bits), false) => bits
                .number(value.ty)
                .and_then(|number| self.integer(number, to))
                .map(|number| Content::Integer(Bits::exact(to, number))),
            (Content::Integer(bits), true) => bits.number(value.ty).and_then(|number| {
                let nearest = value.convert(to).exact_number()?;
                let error = (nearest as i128).cmp(&number);
                Some(Content::Float(FloatInterval::point(self.float(nearest, error, to))))
            }),
            (Content::Float(range), true) => Some(Content::Float(range.monotonic(|number| {
                let nearest = to.round(number);
                self.float(nearest, nearest.partial_cmp(&number).unwrap_or(Ordering::Equal), to)
            }))),
            (Content::Float(range), false) => {
                let [low, high] = [range.low, range.high].map(|end| self.whole(end, to));
                if low == high {
                    low.map(|number| Content::Integer(Bits::exact(to, number)))
                } else {
                    None
                }
            }
        };
        Value { ty: to, content: content.unwrap_or(Value::unknown(to).content), ..value }
    }

    /// `None` if it is out of range, and so undefined.
    fn integer(self, number: i128, to: Scalar) -> Option<i128> {
        let (least, most) = to.limits();
        (self.saturates || to.holds(number)).then(|| number.clamp(least, most))
    }

    fn whole(self, number: f64, to: Scalar) -> Option<i128> {
        let rounded = match self.rounding.unwrap_or(Rounding::TowardsZero) {
            Rounding::NearestEven => number.round_ties_even(),
            Rounding::TowardsZero => number.trunc(),
            Rounding::Up => number.ceil(),
            Rounding::Down => number.floor(),
        };
        // Rust's cast makes NaN zero, as `_sat` does.
        if self.saturates || !number.is_nan() { self.integer(rounded as i128, to) } else { None }
    }

    /// `error` says on which side of the exact number `nearest` lies.
    fn float(self, nearest: f64, error: Ordering, to: Scalar) -> f64 {
        let is_too_far_out = (error == Ordering::Greater) == nearest.is_sign_positive();
        let is_on_wrong_side = match self.rounding.unwrap_or(Rounding::NearestEven) {
            Rounding::NearestEven => false,
            Rounding::TowardsZero => error.is_ne() && is_too_far_out,
            Rounding::Up => error.is_lt(),
            Rounding::Down => error.is_gt(),
        };
        // The bits of a float grow with its magnitude.
        let step = if is_too_far_out { -1 } else { 1 };
        if is_on_wrong_side {
            to.decode(to.encode(nearest).wrapping_add_signed(step))
        } else {
            nearest
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_suffix_rounds_and_saturates_as_opencl_says() {
        let (float, int) = (
            |number| Value::float(Scalar::Float, number),
            |number| Value::integer(Scalar::Int, number),
        );
        let odd = (1 << 24) + 1;
        for (name, value, expected) in [
            ("int_rte", float(2.5), Some(2.0)),
            ("int_rtz", float(-2.5), Some(-2.0)),
            ("int_rtp", float(2.25), Some(3.0)),
            ("int_rtn", float(-2.25), Some(-3.0)),
            ("uchar_rte", float(300.0), None),
            ("uchar_sat_rtp", float(254.5), Some(255.0)),
            ("uchar_sat", float(f64::NAN), Some(0.0)),
            ("uchar_sat", int(-7), Some(0.0)),
            ("char_sat", int(200), Some(127.0)),
            ("float_rtp", int(odd), Some(16_777_218.0)),
            ("float_rtn", int(-odd), Some(-16_777_218.0)),
            ("float_rtz", int(-odd - 2), Some(-16_777_218.0)),
            ("half_rtz", float(1e6), Some(65504.0)),
        ] {
            let name = format!("convert_{name}");
            let (ty, conversion) = Conversion::parse(&name).unwrap();
            assert_eq!(
                conversion.apply(value, ty.parse().unwrap()).exact_number(),
                expected,
                "{name}"
            );
        }
    }
}
