//! A dataset as the Arrow reader sees it, with each row as a JSON object.

use std::fs::{self, File};
use std::path::PathBuf;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type, UInt8Type};
use arrow_array::{Array, StructArray};
use arrow_schema::DataType;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::Value;

pub struct Dataset {
    root: PathBuf,
    /// The rows of `clips.parquet`.
    pub clips: Vec<Value>,
}

impl Dataset {
    pub(super) fn open(root: PathBuf) -> Self {
        let mut dataset = Self { root, clips: Vec::new() };
        dataset.clips = dataset.table("clips.parquet");
        dataset
    }

    pub fn reader(&self, path: &str) -> ParquetRecordBatchReaderBuilder<File> {
        ParquetRecordBatchReaderBuilder::try_new(File::open(self.root.join(path)).unwrap()).unwrap()
    }

    pub fn table(&self, path: &str) -> Vec<Value> {
        rows(self.reader(path))
    }

    /// The rows that `clips.parquet` points to for a clip.
    pub fn frames(&self, id: &str) -> Vec<Value> {
        let clip = self.clip(id);
        let [row, frames] = ["row", "frames"].map(|key| clip[key].as_u64().unwrap() as usize);
        rows(self.reader(text(&clip["shard"])).with_offset(row).with_limit(frames))
    }

    #[track_caller]
    pub fn clip(&self, id: &str) -> &Value {
        let clip = self.clips.iter().find(|clip| clip["clip_id"] == id);
        clip.unwrap_or_else(|| panic!("{id} is not in {:?}", self.ids()))
    }

    /// A text column of `clips.parquet`.
    pub fn column(&self, name: &str) -> Vec<&str> {
        self.clips.iter().map(|clip| text(&clip[name])).collect()
    }

    pub fn ids(&self) -> Vec<&str> {
        self.column("clip_id")
    }

    pub fn ids_in(&self, split: &str) -> Vec<&str> {
        self.ids().into_iter().filter(|id| self.clip(id)["split"] == split).collect()
    }

    /// The ids of the clips that have a note with `code`.
    pub fn noted(&self, code: &str) -> Vec<&str> {
        let notes = |id: &str| self.clip(id)["notes"].as_array().unwrap();
        self.ids()
            .into_iter()
            .filter(|id| notes(id).iter().any(|note| note["code"] == code))
            .collect()
    }

    /// A clip's labels as an object.
    pub fn labels(&self, id: &str) -> Value {
        let pairs = self.clip(id)["labels"].as_array().unwrap().iter();
        pairs.map(|pair| (text(&pair["key"]), pair["value"].clone())).collect()
    }

    /// The manifest's entry for a clip's skeleton.
    pub fn skeleton(&self, id: &str) -> Value {
        self.json("manifest.json")["skeletons"][text(&self.clip(id)["skeleton"])].take()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_slice(&fs::read(self.root.join(path)).unwrap()).unwrap()
    }

    pub fn rejected(&self) -> Vec<Value> {
        let lines = fs::read_to_string(self.root.join("rejected.jsonl")).unwrap();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The numbers in some lists, end to end.
pub fn numbers<'a>(lists: impl IntoIterator<Item = &'a Value>) -> Vec<f64> {
    let values = lists.into_iter().flat_map(|list| list.as_array().unwrap());
    values.map(|value| value.as_f64().unwrap()).collect()
}

fn rows(reader: ParquetRecordBatchReaderBuilder<File>) -> Vec<Value> {
    let batches = reader.build().unwrap();
    batches.flat_map(|batch| cells(&StructArray::from(batch.unwrap()))).collect()
}

fn cells(array: &dyn Array) -> Vec<Value> {
    (0..array.len()).map(|index| cell(array, index)).collect()
}

fn cell(array: &dyn Array, index: usize) -> Value {
    match array.data_type() {
        _ if array.is_null(index) => Value::Null,
        DataType::Float32 => f64::from(array.as_primitive::<Float32Type>().value(index)).into(),
        DataType::Float64 => array.as_primitive::<Float64Type>().value(index).into(),
        DataType::UInt8 => array.as_primitive::<UInt8Type>().value(index).into(),
        DataType::Int32 => array.as_primitive::<Int32Type>().value(index).into(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(index).into(),
        DataType::Boolean => array.as_boolean().value(index).into(),
        DataType::Utf8 => array.as_string::<i32>().value(index).into(),
        DataType::List(_) => cells(&array.as_list::<i32>().value(index)).into(),
        DataType::FixedSizeList(..) => cells(&array.as_fixed_size_list().value(index)).into(),
        DataType::Struct(fields) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            columns.map(|(field, column)| (field.name().as_str(), cell(column, index))).collect()
        }
        other => panic!("no table has {other}"),
    }
}
