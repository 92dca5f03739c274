//! Other people's subtitle files, from the folder that `SUBTITLES` names.

use serde_json::Value;

use crate::support::*;

/// Whether one text is the other with `ZQ` put in at some places.
fn is_only_marked(marked: &[u8], original: &[u8]) -> bool {
    let decode = |bytes: &[u8]| {
        String::from_iter(bytes.iter().filter(|byte| **byte != 0).map(|byte| char::from(*byte)))
    };
    marked != original && decode(marked).replace("ZQ", "") == decode(original)
}

#[test]
#[ignore = "needs SUBTITLES"]
fn real_files_come_back_whole_and_change_only_in_the_span() {
    let files =
        walkdir::WalkDir::new(std::env::var("SUBTITLES").unwrap()).sort_by_file_name().into_iter().flatten();
    let (mut refused, mut edited) = (Vec::new(), 0);
    for file in files
        .filter(|it| it.file_type().is_file() && !it.file_name().to_string_lossy().starts_with("LICENSE"))
    {
        let (stage, name, original) =
            (Stage::new(), file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
        let (flow, encoding) =
            (stage.stages("steps:\n- stage: one\n"), if name == "gb2312.srt" { "gb2312" } else { "utf-8" });
        let run = |id| stage.run(&flow, &[file.path().to_str().unwrap(), "-o", id, "--encoding", encoding]);
        let first = run("same");
        if first.code == Some(2) {
            first.says(&format!("{name}: line "));
            refused.push(name.to_owned());
            continue;
        }
        assert_eq!(std::fs::read(stage.repo.join("same")).unwrap(), original, "{name}");
        let Ok(section) = std::fs::read(stage.path("seen/one-0.1.1/in/section.json")) else { continue };
        let section: Value = serde_json::from_slice(&section).unwrap();
        let mark = |it: &Value| {
            proposal(it["id"].as_i64().unwrap(), text(&it["text"]), &format!("{}ZQ", text(&it["text"])), 1.0)
        };
        stage.proposes("one-0.1", &Vec::from_iter(section["segments"].as_array().unwrap().iter().map(mark)));
        stage.correx(&["rm", "--force", "r"]).exits(0);
        assert!(!run("marked").exits(0).stderr.contains("is not corrected"), "{name}");
        assert!(is_only_marked(&std::fs::read(stage.repo.join("marked")).unwrap(), &original), "{name}");
        assert!(stage.dispositions().iter().all(|it| it == "applied"), "{name}");
        edited += 1;
    }
    assert_eq!((refused, edited), (vec!["arrows.vtt".to_owned()], 44));
}

#[test]
fn names_are_guessed_only_in_english_and_a_guess_is_only_suggested() {
    let stage = Stage::new();
    write(
        stage.repo.join("names.CSV"),
        b"Name;Misheard\r\nJ\xfcrgen;your gun\r\nGrafana;\r\nSalesforce;\r\n",
    );
    write(
        stage.repo.join("call.txt"),
        "Ask your gun about Grafanna.\nOur net sales for the year, says your\ngun.\n",
    );
    let corrected = |output: &str, more: &[&str]| {
        let arguments = [
            "run",
            "transcript",
            "call.txt",
            "--glossary=names.CSV",
            "--encoding=windows-1252",
            "--id",
            output,
            "-o",
            output,
        ];
        let ran = stage.correx(&[&arguments, more].concat()).exits(0).says("`your gun` in segment 2");
        (ran, String::from_utf8_lossy(&std::fs::read(stage.repo.join(output)).unwrap()).into_owned())
    };
    contains(&corrected("guessed", &[]).1, "rgen about Grafanna.\nOur net sales for the");
    contains(&corrected("unsafe", &["--unsafe-fixes"]).1, "rgen about Grafana.");
    stage.correx(&["log", "guessed"]).says("suggested [-sales for-]{+Salesforce+}");
    let (ran, text) = corrected("exact", &["--exact"]);
    assert!(!ran.stdout.contains("suggested"));
    contains(&text, "rgen about Grafanna.");
    let (ran, text) = corrected("dutch", &["--language", "nl", "--unsafe-fixes"]);
    ran.says("applies only listed mishearings");
    contains(&text, "rgen about Grafanna.");
}
