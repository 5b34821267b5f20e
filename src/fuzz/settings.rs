//! Recipes, rules and scenes, each put to use once it is read.

use std::path::Path;
use std::sync::LazyLock;

use super::bundle::Bundle;
use super::{LIMITS, motion, repository, shipped};
use crate::formats::gltf::Document;
use crate::formats::settings::Settings;
use crate::formats::{self, Context, SideFiles};
use crate::lint::Rules;
use crate::math::Vec3;
use crate::motion::{Clip, Overrides};
use crate::pipeline::Recipe;
use crate::stages::OPS;
use crate::testing::assert_invariants;

/// Two steps, which is the least that every stage has something to do with.
static CLIP: LazyLock<Clip> = LazyLock::new(|| motion::walk().slice(0..36));

static LIBRARY: LazyLock<Document> = LazyLock::new(|| {
    let side_files = &Bundle(Vec::new());
    let context = Context { overrides: &Overrides::default(), limits: &LIMITS, side_files };
    Document::parse(&shipped("data/weapon/rifle.anim.glb"), &context).expect("the sample is sound")
});

pub(super) fn recipe(bytes: &[u8]) -> bool {
    let Ok(settings) = Settings::from_toml("recipe.toml", bytes) else { return false };
    // The files that a recipe names are read, so it is kept to those in data/.
    if settings.value.to_string().contains(['/', '~']) {
        return false;
    }
    let Ok(recipe) = Recipe::new(&settings, &repository("data"), &[], None) else { return false };
    recipe.resolved();
    recipe.labels_in(CLIP.id());
    recipe.steps.iter().try_fold(CLIP.clone(), |clip, step| {
        step.stage.apply(clip, &LIMITS).ok()?.pop().inspect(assert_invariants)
    });
    true
}

pub(super) fn recipe_seeds() -> Vec<Vec<u8>> {
    let whole = |middle: &str| format!("[input]\npaths = ['a']\n{middle}\n[output]\npath = 'b'\n");
    let others = "labels = '(?<who>\\w+)'\ntable = 'captions.csv'\nduplicates = 'drop'\n\
        [[input.rule]]\nmatch = '*'\nfps = 30\nunit = 'cm'\nup = 'z'\nroles = { head = 'a' }\n\
        [split]\nby = 'who'\ntest = 0.1\nvalidation = ['a']\n[limits]\njoints = 30";
    let needs = |op| match op {
        "retarget" => "to = 'humanoid22'",
        "joints" => "drop = ['head']",
        "segment" => "seconds = 0.5",
        "speed" => "factors = [0.9]",
        "reach" => "hand = 'left_wrist'\ntarget = [0.2, 1, 0.4]",
        "look_at" => "target = [1, 1, 1]\nframes = [[5, 20]]",
        "filter" => "min = { length_s = 1 }",
        _ => "",
    };
    // Each stage with every option that has a default, so that the fuzzer need not guess keys.
    let spelled_out = |op: &crate::stages::Op| {
        let given = needs(op.name).parse::<toml::Table>().unwrap();
        let (_, mut options) = (op.build)(serde_json::to_value(given).unwrap()).unwrap();
        options.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        let is_late = matches!(op.name, "gait" | "foot_lock");
        let before = if is_late { "[[stage]]\nop = 'contacts'\n" } else { "" };
        let options = options.as_object().unwrap().iter();
        let lines = options.map(|(key, value)| (key, toml::Value::try_from(value).unwrap()));
        let lines: String = lines.map(|(key, value)| format!("{key} = {value}\n")).collect();
        whole(&format!("{before}[[stage]]\nop = '{}'\n{lines}", op.name))
    };
    OPS.iter().map(spelled_out).chain([whole(others)]).map(String::into_bytes).collect()
}

pub(super) fn rules(bytes: &[u8]) -> bool {
    let rules = Settings::from_toml("rules.toml", bytes).and_then(Rules::read);
    rules.map(|rules| rules.check(&[("rifle.anim.glb", &LIBRARY)])).is_ok()
}

pub(super) fn rules_seeds() -> Vec<Vec<u8>> {
    let rest = "[tolerance]\nmm = 1\nms = 2\n[severity]\n'lint.idle_tail' = 'off'\n\
        [clips.'[a-f]*']\nloop = true\ntravels = ['tag_*']\nframes = 3\nseconds = 1.5\n";
    vec![shipped("data/weapon/rules.toml"), rest.into()]
}

/// A bundle of `scene.toml` and the files that it names.
pub(super) fn scene(bytes: &[u8]) -> bool {
    let bundle = Bundle::split(bytes);
    let Ok(scene) = formats::scene::read(Path::new("scene.toml"), &|path| bundle.named(path))
    else {
        return false;
    };
    for origin in [Vec3::zeros(), Vec3::new(0.3, 2.0, 0.4)] {
        let hits = [
            scene.ray(origin, -Vec3::y(), 5.0),
            scene.sphere_cast(origin, 0.1, -Vec3::y(), 5.0),
            scene.nearest(origin),
        ];
        for hit in hits.into_iter().flatten() {
            assert!((hit.distance + hit.point.sum()).is_finite(), "{hit:?}");
            assert!((hit.normal.norm() - 1.0).abs() < 1e-2, "{hit:?}");
        }
    }
    true
}

pub(super) fn scene_seeds() -> Vec<Vec<u8>> {
    let shapes = b"[[plane]]\npoint = [0, -1, 0]\nnormal = [0, 1, 0.1]\n\
        [[box]]\ncenter = [0, 0, 1]\nsize = [1, 2, 0.5]\nrotation_deg = [0, 30, 0]\n\
        [[sphere]]\ncenter = [1, 1, 1]\nradius = 0.5\n\
        [[capsule]]\nstart = [0, 0, 0]\nend = [0, 1, 1]\nradius = 0.1\n";
    let mesh = b"[[mesh]]\npath = 'a.obj'\nunit = 'dm'\nup = 'z'\n";
    let obj = b"v 0 0 0\nv 9 0 0\nv 9 9 0\nv 4 2 0\nv 0 9 1\nvt 0 0\nf 1 2 3 4 5\nf -1/1 1/1 4/1\n";
    let field = b"[[height_field]]\npath = 'a.npy'\ncell_m = 0.5\norigin = [0, 0, 0]\n";
    let header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3), }\n";
    let npy = [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header, &[0, 1, 0, 1, 1, 0]];
    vec![
        Bundle(vec![("scene.toml", shapes)]).join(),
        Bundle(vec![("scene.toml", mesh), ("a.obj", obj)]).join(),
        Bundle(vec![("scene.toml", field), ("a.npy", &npy.concat())]).join(),
    ]
}
