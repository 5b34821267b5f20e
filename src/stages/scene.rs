//! The `scene` key, which several stages have.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{BadFile, Files};
use crate::formats::scene::{Description, read};
use crate::formats::settings::Settings;
use crate::scene::{Scene, Staging};

/// No scene, the path of a scene file, or a table with the keys of one.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SceneOption {
    stated: Option<Stated>,
    #[serde(skip)]
    loaded: Option<Scene>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Stated {
    File(PathBuf),
    Table(Description),
}

impl From<Option<PathBuf>> for SceneOption {
    fn from(path: Option<PathBuf>) -> Self {
        Self { stated: path.map(Stated::File), loaded: None }
    }
}

impl SceneOption {
    pub(crate) fn load(&mut self, files: &dyn Files) -> Result<(), BadFile> {
        let fetch = |path: &Path| files.bytes(path);
        let scene = self.stated.as_ref().map(|stated| match stated {
            Stated::File(path) => read(path, &fetch),
            Stated::Table(table) => table.build(&Settings::from_data(Value::Null), &fetch),
        });
        self.loaded = scene.transpose().map_err(BadFile::at("scene"))?;
        Ok(())
    }

    pub(super) fn furnish<'a>(&'a self, staging: &mut Staging<'a>) {
        staging.scenes.extend(self.get().map(|scene| (format!("{:?}", self.stated), scene)));
    }

    pub(crate) fn is_given(&self) -> bool {
        self.stated.is_some()
    }

    /// After `load`.
    pub(crate) fn get(&self) -> Option<&Scene> {
        self.loaded.as_ref()
    }
}

// Spelled out because serde loses the place and the cause of a fault in an untagged enum.
impl<'de> Deserialize<'de> for Stated {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PathOrTable)
    }
}

struct PathOrTable;

impl<'de> Visitor<'de> for PathOrTable {
    type Value = Stated;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the path of a scene file, or a table of shapes")
    }

    fn visit_str<E>(self, path: &str) -> Result<Stated, E> {
        Ok(Stated::File(path.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Stated, A::Error> {
        Description::deserialize(MapAccessDeserializer::new(table)).map(Stated::Table)
    }
}
