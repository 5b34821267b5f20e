//! The user's own SMPL body model, which gives a subject's rest joints.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::{Array2, Array3, Axis, s};

use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::formats::npz::archive::Archive;
use crate::formats::npz::smpl;
use crate::math::Vec3;
use crate::motion::{Joint, Limits};

const CODE: Code = Code::NpzBadBodyModel;
/// The name of each model's folder and files, by its number of joints.
const FAMILIES: [(usize, &str); 3] =
    [(smpl::SMPL_H, "smplh"), (smpl::SMPL_X, "smplx"), (smpl::SMPL, "smpl")];

/// A model reduced to its joints. They are linear in the betas, so the mesh is needed only once.
pub(crate) struct BodyModel {
    /// That of the root has no meaning.
    parents: Vec<i64>,
    /// Joints by axes, in metres.
    template: Array2<f64>,
    /// Joints by axes by betas.
    directions: Array3<f64>,
}

impl BodyModel {
    pub(crate) fn read(bytes: &[u8], limits: &Limits) -> Result<Self> {
        let archive = Archive::open(bytes, limits)?;
        let [regressor, vertices, shapes, tree] =
            ["J_regressor", "v_template", "shapedirs", "kintree_table"]
                .map(|key| archive.array(key));
        let arrays = [regressor?, vertices?, shapes?, tree?];
        let [regressor, vertices, shapes, tree] = &arrays;
        if regressor.holds_objects() {
            let message = "`J_regressor` is a pickle, and those are never run; save it dense";
            return Err(Error::new(CODE, message));
        }
        let (joints, count, betas) = match arrays.each_ref().map(|array| array.shape()) {
            [&[j, v @ 1..=usize::MAX], &[v2, 3], &[v3, 3, betas], &[2, j2]]
                if (j, v, v) == (j2, v2, v3) && smpl::SIZES.contains(&j) =>
            {
                (j, v, betas)
            }
            _ => {
                let found = arrays.each_ref().map(|array| array.description()).join(", ");
                return Err(Error::new(CODE, format!("{found}, as in no SMPL body model")));
            }
        };
        let (weights, vertices, shapes) =
            (regressor.numbers::<f64>()?, vertices.numbers::<f64>()?, shapes.numbers::<f32>()?);
        limits.check_file((joints * 3 * size_of::<f64>()) as u64 * betas as u64)?;
        let mut template = Array2::zeros((joints, 3));
        let mut directions = Array3::zeros((joints, 3, betas));
        for (index, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
            let (joint, vertex) = (index / count, index % count);
            (template.row_mut(joint))
                .zip_mut_with(&vertices.index_axis(Axis(0), vertex), |sum, v| *sum += weight * v);
            directions
                .index_axis_mut(Axis(0), joint)
                .zip_mut_with(&shapes.index_axis(Axis(0), vertex), |sum, &v| {
                    *sum += weight * f64::from(v)
                });
        }
        let parents = tree.numbers()?.into_iter().take(joints).collect();
        Ok(Self { parents, template, directions })
    }

    fn rest_position(&self, joint: usize, betas: &[f64]) -> Vec3 {
        Vec3::from_fn(|axis, _| {
            let directions = self.directions.slice(s![joint, axis, ..]);
            let change: f64 = directions.iter().zip(betas).map(|(d, beta)| d * beta).sum();
            (self.template[[joint, axis]] + change) as f32
        })
    }
}

/// Gives `joints` the offsets of the subject of `archive`. The root's is its rest position.
pub(super) fn shape(
    joints: &mut [Joint],
    path: &Path,
    archive: &Archive,
    context: &Context,
    notes: &mut Vec<Note>,
) -> Result<()> {
    let (path, model) = find(path, joints.len(), archive, context)?;
    let (wanted, found) = (joints.len(), model.parents.len());
    let same_parent =
        |(joint, &own): (&Joint, &i64)| joint.parent.is_none_or(|it| it as i64 == own);
    if (wanted != smpl::BODY && wanted != found)
        || !joints.iter().zip(&model.parents).all(same_parent)
    {
        let message = format!(
            "the {found} joints of {} are not the {wanted} of these poses; name the model that \
             they were fitted with",
            path.display()
        );
        return Err(Error::new(CODE, message));
    }
    let betas = betas(archive, model.directions.dim().2, notes)?;
    for (index, joint) in joints.iter_mut().enumerate() {
        let origin = joint.parent.map(|parent| model.rest_position(parent, &betas));
        joint.offset = model.rest_position(index, &betas) - origin.unwrap_or_default();
    }
    Ok(())
}

fn find(
    path: &Path,
    joints: usize,
    archive: &Archive,
    context: &Context,
) -> Result<(PathBuf, Arc<BodyModel>)> {
    let places = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("npz") => vec![path.to_owned()],
        Some("pkl") => {
            let message = "is a pickle, and those are never run; name the model's npz";
            return Err(Error::new(CODE, format!("{} {message}", path.display())));
        }
        _ => in_folder(path, joints, gender(archive)?),
    };
    for place in &places {
        if let Some(model) = context.side_files.body_model(place, context.limits)? {
            return Ok((place.clone(), model));
        }
    }
    let places: Vec<_> = places.iter().map(|place| place.display().to_string()).collect();
    Err(Error::new(CODE, format!("there is no body model at {}", places.join(" or "))))
}

/// Where the models' own downloads, and the `smplx` package, keep each gender.
fn in_folder(folder: &Path, joints: usize, gender: &str) -> Vec<PathBuf> {
    let families = FAMILIES.iter().filter(|(size, _)| joints == *size || joints == smpl::BODY);
    let mut places = Vec::new();
    for (_, family) in families {
        let file = format!("{family}_{gender}").to_uppercase() + ".npz";
        let nested = format!("{family}/{gender}/model.npz");
        places.extend([nested, format!("{family}/{file}"), file]);
    }
    places.push(format!("{gender}/model.npz"));
    places.iter().map(|place| folder.join(place)).collect()
}

fn gender(archive: &Archive) -> Result<&'static str> {
    let stated = archive.has("gender").then(|| archive.array("gender")?.text()).transpose()?;
    let stated = stated.unwrap_or_default().to_lowercase();
    // Some files hold the text `b'male'`.
    let word = stated.trim_start_matches("b'").trim_end_matches('\'');
    ["female", "male", "neutral"].into_iter().find(|known| *known == word).ok_or_else(|| {
        let message = "`gender` is not female, male or neutral, so `body_model` must name one file";
        Error::new(CODE, message)
    })
}

fn betas(archive: &Archive, most: usize, notes: &mut Vec<Note>) -> Result<Vec<f64>> {
    let mut ignore = |what: String| notes.push(Note::new(Code::NpzIgnored, what));
    if !archive.has("betas") {
        ignore("there are no `betas`; took the model's mean shape".to_owned());
        return Ok(Vec::new());
    }
    let array = archive.array("betas")?;
    let all: Vec<f64> = array.numbers()?.into_iter().collect();
    let mut rows = all.chunks(array.shape().last().map_or(1, |&width| width.max(1)));
    let first = rows.next().unwrap_or_default();
    if rows.any(|row| row != first) {
        ignore("passed over: `betas` after the first frame, from which they differ".to_owned());
    }
    if first.iter().skip(most).any(|&beta| beta != 0.0) {
        ignore(format!("passed over: `betas` after the {most} that the body model has"));
    }
    Ok(first.to_vec())
}
