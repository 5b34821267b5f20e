//! `<compiler>` and `<default>`, which may stand anywhere in a model and hold for all of it.

use std::collections::BTreeMap;

use crate::base::{Result, did_you_mean};
use crate::formats::robot::xml::Element;
use crate::math::{Quat, Vec3, aligning, from_axis_angle, from_wxyz, normalized, rotation_between};

/// The class of an element that names none.
pub(super) const MAIN: &str = "main";
/// The ways to state an orientation. One replaces any other.
const ORIENTATIONS: [&str; 5] = ["quat", "axisangle", "euler", "xyaxes", "zaxis"];
/// Classes in one model.
const MOST_CLASSES: usize = 4096;

pub(super) struct Settings<'a> {
    /// In the file's unit of angle.
    pub(super) radians: f32,
    euler_sequence: &'a str,
    pub(super) mesh_folder: &'a str,
    /// Each class with its parent's name.
    classes: BTreeMap<&'a str, (Vec<&'a Element>, Option<&'a str>)>,
}

impl<'a> Settings<'a> {
    pub(super) fn of(model: &'a Element) -> Result<Self> {
        let stated = |key| model.all("compiler").rev().find_map(|own| Some((own.text(key)?, own)));
        let radians = match stated("angle") {
            None | Some(("degree", _)) => 1.0_f32.to_radians(),
            Some(("radian", _)) => 1.0,
            Some((other, at)) => {
                return Err(
                    at.fault(format!("`angle` is {other:?}, but must be \"degree\" or \"radian\""))
                );
            }
        };
        let is_sequence =
            |text: &str| text.len() == 3 && text.chars().all(|axis| "xyzXYZ".contains(axis));
        if let Some((text, at)) = stated("eulerseq").filter(|(text, _)| !is_sequence(text)) {
            return Err(at.fault(format!(
                "`eulerseq` is {text:?}, but must be three of x, y, z, X, Y and Z"
            )));
        }
        let mut settings = Self {
            radians,
            euler_sequence: stated("eulerseq").map_or("xyz", |own| own.0),
            mesh_folder: stated("meshdir").or_else(|| stated("assetdir")).map_or("", |own| own.0),
            classes: BTreeMap::from([(MAIN, (Vec::new(), None))]),
        };
        model.all("default").try_for_each(|top| settings.add_class(top, None))?;
        Ok(settings)
    }

    fn add_class(&mut self, element: &'a Element, parent: Option<&'a str>) -> Result<()> {
        let name = if parent.is_some() {
            element.required("class")?
        } else {
            element.text("class").unwrap_or(MAIN)
        };
        if (name != MAIN || parent.is_some()) && self.classes.contains_key(name) {
            return Err(element.fault(format!("there is already a class {name:?}")));
        }
        if self.classes.len() > MOST_CLASSES {
            return Err(element.fault(format!("the model has over {MOST_CLASSES} classes")));
        }
        self.classes.entry(name).or_insert((Vec::new(), parent.or(Some(MAIN)))).0.push(element);
        element.all("default").try_for_each(|inner| self.add_class(inner, Some(name)))
    }

    /// `element` with what its class adds. `class` is that of the bodies around it.
    pub(super) fn filled(&self, element: &Element, class: &str) -> Result<Element> {
        let (mut filled, name) = (element.clone(), element.text("class").unwrap_or(class));
        let own = self.classes.get(name).ok_or_else(|| {
            element.fault(format!(
                "there is no class {name:?}{}",
                did_you_mean(name, self.classes.keys())
            ))
        })?;
        let classes = std::iter::successors(Some(own), |(_, parent)| self.classes.get((*parent)?));
        for default in classes
            .flat_map(|(parts, _)| parts.iter().rev())
            .filter_map(|part| part.child(&element.tag))
        {
            let is_turned = ORIENTATIONS.iter().any(|key| filled.text(key).is_some());
            for (key, value) in &default.attributes {
                match filled.attributes.iter_mut().find(|(own, _)| own == key) {
                    // A short `size` replaces only the start of its default.
                    Some((_, own)) if key == "size" => {
                        let rest = value.split_whitespace().skip(own.split_whitespace().count());
                        rest.for_each(|word| own.extend([" ", word]));
                    }
                    None if !(is_turned && ORIENTATIONS.contains(&&**key)) => {
                        filled.attributes.push((key.clone(), value.clone()))
                    }
                    _ => {}
                }
            }
        }
        Ok(filled)
    }

    /// `pos`, and the orientation in whichever way it is stated.
    pub(super) fn placement(&self, element: &Element) -> Result<(Vec3, Quat)> {
        if ORIENTATIONS.iter().filter(|key| element.text(key).is_some()).count() > 1 {
            return Err(element.fault(format!("<{}> states its orientation twice", element.tag)));
        }
        let degenerate =
            |key: &str| element.fault(format!("`{key}` of <{}> gives no orientation", element.tag));
        let turn = if let Some(wxyz) = element.numbers("quat")? {
            normalized(
                from_wxyz(wxyz).coords.try_normalize(1e-9).ok_or_else(|| degenerate("quat"))?,
            )
        } else if let Some([x, y, z, angle]) = element.numbers("axisangle")? {
            from_axis_angle(
                Vec3::new(x, y, z).try_normalize(1e-9).ok_or_else(|| degenerate("axisangle"))?,
                angle * self.radians,
            )
        } else if let Some(angles) = element.numbers::<3>("euler")? {
            // A small letter turns about the moving axis, and a capital about the fixed one.
            self.euler_sequence.bytes().zip(angles).fold(
                Quat::identity(),
                |so_far, (letter, angle)| {
                    let turn = from_axis_angle(
                        Vec3::ith(usize::from(letter.to_ascii_lowercase() - b'x'), 1.0),
                        angle * self.radians,
                    );
                    if letter.is_ascii_lowercase() { so_far * turn } else { turn * so_far }
                },
            )
        } else if let Some(axes) = element.numbers::<6>("xyaxes")? {
            let [x, y] = [0, 3].map(|start| Vec3::from_column_slice(&axes[start..start + 3]));
            aligning([Vec3::x(), Vec3::y()], [x, y]).ok_or_else(|| degenerate("xyaxes"))?
        } else {
            element.axis("zaxis")?.map(turn_from_z).unwrap_or_default()
        };
        Ok((element.vector("pos")?.unwrap_or_default(), turn))
    }
}

/// The shortest turn from +Z to a unit vector. MuJoCo turns over about X.
pub(super) fn turn_from_z(to: Vec3) -> Quat {
    if to.xy().norm() < 1e-4 && to.z < 0.0 {
        from_wxyz([0.0, 1.0, 0.0, 0.0])
    } else {
        rotation_between(Vec3::z(), to)
    }
}
