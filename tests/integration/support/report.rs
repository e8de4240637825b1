//! Reads the report that a project's last run wrote to `reports/latest`.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::Project;

/// The start of each element in which an HTML report stores data, as gzipped JSON in Base64.
const PAGE_DATA_TAG: &str = "<script type=\"application/octet-stream\"";

impl Project {
    /// Parses the JSON file `name`.
    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn report(&self) -> Value {
        self.json("reports/latest/report.json")
    }

    pub fn results(&self) -> Vec<Value> {
        self.report()["results"].as_array().unwrap().clone()
    }

    /// Returns the first result whose case or solution is `name`.
    pub fn result(&self, name: &str) -> Value {
        self.results()
            .into_iter()
            .find(|result| result["case"] == name || result["solution"] == name)
            .unwrap_or_else(|| panic!("no result for {name}"))
    }

    /// Returns each result's case and verdict, as in `1=AC 2=WA`.
    pub fn verdicts(&self) -> String {
        summarise(&self.report()["results"], "case", "verdict")
    }

    /// Returns one solution's verdicts, as in `AC WA SKIP`.
    pub fn verdicts_of(&self, solution: &str) -> String {
        let results = self.results().into_iter().filter(|result| result["solution"] == solution);
        results.map(|result| result["verdict"].as_str().unwrap().to_string()).collect::<Vec<_>>().join(" ")
    }

    /// Counts the results that were taken from the cache.
    pub fn reused(&self) -> usize {
        self.results().iter().filter(|result| result["reused"] == true).count()
    }

    /// Returns each solution's overall verdict, as in `a.c=AC b.c=WA`.
    pub fn grades(&self) -> String {
        summarise(&self.report()["grades"], "solution", "verdict")
    }

    /// Returns each solution's score, as in `a.c=100.0 b.c=null`.
    pub fn scores(&self) -> String {
        summarise(&self.report()["grades"], "solution", "score")
    }

    /// Joins the names and contents of all files below `folder` into one text to search.
    pub fn text_in(&self, folder: &str) -> String {
        self.tree(folder)
            .into_iter()
            .flat_map(|(name, bytes)| [name, String::from_utf8(bytes).unwrap()])
            .collect()
    }

    /// Returns the report's record of how `solution` was built and started, as one line of JSON.
    pub fn build_record(&self, solution: &str) -> String {
        let builds = self.report()["builds"].as_array().unwrap().clone();
        builds.into_iter().find(|build| build["solution"] == solution).unwrap().to_string()
    }

    /// Asserts that the first result of the case or solution `name` has this verdict, and that its message contains
    /// `message_part`.
    #[track_caller]
    pub fn assert_result(&self, name: &str, verdict: &str, message_part: &str) {
        let result = self.result(name);
        assert!(
            result["verdict"] == verdict && result["message"].as_str().unwrap_or("").contains(message_part),
            "{result}"
        );
    }
}

/// Joins two fields of each object in a JSON array, as in `a=1 b=2`.
pub fn summarise(list: &Value, key: &str, value: &str) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| format!("{}={}", text(&item[key]), text(&item[value])))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Decompresses the JSON in an HTML report: first the index of all results, and then each block of details.
pub fn page_data(page: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for element in page.split(PAGE_DATA_TAG).skip(1) {
        let packed = element.split(['>', '<']).nth(1).unwrap();
        let mut json = String::new();
        flate2::read::GzDecoder::new(&BASE64_STANDARD.decode(packed).unwrap()[..])
            .read_to_string(&mut json)
            .unwrap();
        parts.push(json);
    }
    parts
}

/// Appends the decompressed data to the bytes of an HTML report. Other files are returned unchanged.
pub(super) fn with_page_data(name: &str, mut bytes: Vec<u8>) -> Vec<u8> {
    if name.ends_with("index.html") {
        let data = page_data(str::from_utf8(&bytes).unwrap());
        bytes.extend(data.concat().bytes());
    }
    bytes
}
