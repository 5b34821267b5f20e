//! The user's own SMPL body model, which gives a subject's rest joints.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::{Array2, Array3, Axis, s};

use crate::base::{Code, Error, Note, Result};
use crate::formats::npz::archive::Archive;
use crate::formats::npz::smpl;
use crate::formats::{Context, pickle};
use crate::math::Vec3;
use crate::motion::{Joint, Limits};

const CODE: Code = Code::NpzBadBodyModel;
/// The shape components of the largest models.
pub(super) const MOST_BETAS: usize = 300;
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
        let archive = if bytes.starts_with(b"PK") {
            Archive::open(bytes, limits)?
        } else {
            let model = pickle::load(bytes, limits)?;
            let members = model.entries().into_iter().flatten();
            Archive::of(members.map(|(key, own)| (key.to_owned(), own.clone())).collect(), limits)
        };
        let [regressor, vertices, shapes, tree] =
            ["J_regressor", "v_template", "shapedirs", "kintree_table"]
                .map(|key| archive.array(key));
        let arrays = [regressor?, vertices?, shapes?, tree?];
        let [regressor, vertices, shapes, tree] = &arrays;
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

    /// SMPL-X keeps its expression components after those of shape: 10 and 10, or 300 and 100.
    fn shape_components(&self) -> usize {
        match (self.parents.len(), self.directions.dim().2) {
            (smpl::SMPL_X, 20) => 10,
            (_, all) => all.min(MOST_BETAS),
        }
    }

    fn rest_position(&self, joint: usize, betas: &[f64]) -> Vec3 {
        Vec3::from_fn(|axis, _| {
            let directions = self.directions.slice(s![joint, axis, ..]);
            let change: f64 = directions.iter().zip(betas).map(|(d, beta)| d * beta).sum();
            (self.template[[joint, axis]] + change) as f32
        })
    }
}

/// What a file says of whose body it moves.
pub(super) struct Subject<'a> {
    /// The number of joints of the model, if the file shows it.
    pub(super) family: Option<usize>,
    pub(super) gender: Option<&'a str>,
    pub(super) betas: Option<&'a [f64]>,
}

/// Gives `joints` the subject's offsets. The root's is its rest position.
pub(super) fn shape(
    joints: &mut [Joint],
    path: &Path,
    subject: &Subject,
    context: &Context,
    notes: &mut Vec<Note>,
) -> Result<()> {
    let (path, model) = find(path, joints.len(), subject, context)?;
    let (wanted, found) = (subject.family.unwrap_or(joints.len()), model.parents.len());
    let all = smpl::joints(found);
    let same_parent =
        |(joint, &own): (&Joint, &i64)| joint.parent.is_none_or(|it| it as i64 == own);
    let place = |joint: &Joint| all.iter().position(|own| own.name == joint.name);
    let places = joints.iter().map(place).collect::<Option<Vec<_>>>();
    let fits = subject.family.is_none_or(|family| family == found)
        && all.iter().zip(&model.parents).all(same_parent);
    let Some(places) = places.filter(|_| fits) else {
        let message = format!(
            "the {found} joints of {} are not the {wanted} of these poses; name the model that \
             they were fitted with",
            path.display()
        );
        return Err(Error::new(CODE, message));
    };
    let betas = betas(subject, model.shape_components(), notes);
    for (joint, &place) in joints.iter_mut().zip(&places) {
        let origin = joint.parent.map(|parent| model.rest_position(places[parent], betas));
        joint.offset = model.rest_position(place, betas) - origin.unwrap_or_default();
    }
    Ok(())
}

fn find(
    path: &Path,
    joints: usize,
    subject: &Subject,
    context: &Context,
) -> Result<(PathBuf, Arc<BodyModel>)> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let by_family = match extension.to_str() {
        Some("npz" | "pkl") => vec![vec![path.to_owned()]],
        _ => in_folder(path, joints, subject.family, gender(subject)?),
    };
    let mut found = Vec::new();
    for (index, places) in by_family.iter().enumerate() {
        // The last place does not tell its family.
        if index + 1 == by_family.len() && !found.is_empty() {
            break;
        }
        for place in places {
            if let Some(model) = context.side_files.body_model(place, context.limits)? {
                found.push((place.clone(), model));
                break;
            }
        }
    }
    if let [(one, _), (other, _), ..] = found.as_slice() {
        let message = format!(
            "this file does not say which model it was fitted with, and both {} and {} would do; \
             set `body_model` to one family's folder or file",
            one.display(),
            other.display()
        );
        return Err(Error::new(CODE, message));
    }
    found.pop().ok_or_else(|| {
        let places = Vec::from_iter(by_family.concat().iter().map(|it| it.display().to_string()));
        Error::new(CODE, format!("there is no body model at {}", places.join(" or ")))
    })
}

/// Where the models' own downloads, and the `smplx` package, keep a gender, for each family that may be meant.
fn in_folder(
    folder: &Path,
    joints: usize,
    family: Option<usize>,
    gender: &str,
) -> Vec<Vec<PathBuf>> {
    let may_be_meant = |size: usize| family.map_or(size >= joints, |family| family == size);
    let of_family = |(_, family): &(usize, &str)| {
        let file = format!("{family}_{gender}").to_uppercase() + ".npz";
        [format!("{family}/{gender}/model.npz"), format!("{family}/{file}"), file].to_vec()
    };
    let families = FAMILIES.iter().filter(|(size, _)| may_be_meant(*size)).map(of_family);
    let all = families.chain([vec![format!("{gender}/model.npz")]]);
    all.map(|places| places.iter().map(|place| folder.join(place)).collect()).collect()
}

/// The family that a text such as `smplx2020` or `SMPL-H` names.
pub(super) fn family_named(text: &str) -> Option<usize> {
    let letters = text.to_lowercase().replace(['-', '_', '+'], "");
    FAMILIES.iter().find(|(_, name)| letters.contains(name)).map(|&(size, _)| size)
}

/// Estimators state no gender, and use the neutral model.
fn gender(subject: &Subject) -> Result<&'static str> {
    let stated = subject.gender.unwrap_or("neutral").to_lowercase();
    // Some files hold the text `b'male'`.
    let word = stated.trim_start_matches("b'").trim_end_matches('\'');
    ["female", "male", "neutral"].into_iter().find(|known| *known == word).ok_or_else(|| {
        let message = "`gender` is not female, male or neutral, so `body_model` must name one file";
        Error::new(CODE, message)
    })
}

fn betas<'a>(subject: &Subject<'a>, most: usize, notes: &mut Vec<Note>) -> &'a [f64] {
    let mut ignore = |what: String| notes.push(Note::new(Code::NpzIgnored, what));
    let Some(all) = subject.betas else {
        ignore("there are no `betas`; took the model's mean shape".to_owned());
        return &[];
    };
    if all.iter().skip(most).any(|&beta| beta != 0.0) {
        ignore(format!("passed over: `betas` after the {most} that the body model has"));
    }
    &all[..most.min(all.len())]
}

/// Where the pelvis of a neutral body of mean shape rests, in metres along Y. It is within 3 cm of zero
/// along the other axes.
pub(super) fn usual_pelvis(family: usize) -> Vec3 {
    Vec3::y() * if family == smpl::SMPL_X { -0.35 } else { -0.22 }
}
