//! `html`.

use crate::support::*;

const HOSTILE: &str = "<script>document.title='owned'</script> <img src=x onerror=alert(1)> \
    [a](javascript:alert(1)) ![b](https://example.invalid/b.png) \x1b[2J `</code><iframe>`";

fn hostile_run() -> Stage {
    let stage = Stage::new();
    let report =
        format!("{RUNTIME}\n<style>*{{display:none}}</style>\n\n{HOSTILE}\n\n{}\n", "wide".repeat(100));
    stage.writes("runtime", &report);
    stage.writes(
        "verify-0",
        &format!("## Blockers\n- runtime: RT-OBJ-store {HOSTILE}\n## Limits\n- unread {HOSTILE}"),
    );
    stage.answers("runtime-1", &corrected(&report), &format!("- corrected: {HOSTILE}\n"));
    stage.run("analysis", &["-m", HOSTILE]).exits(0);
    stage
}

#[test]
fn a_page_has_limits_first_and_a_models_text_stays_text() {
    let stage = hostile_run();
    let page = stage.correx(&["html", &stage.publish()]).exits(0).stdout;
    let at = |text: &str| page.find(text).unwrap_or_else(|| panic!("no {text} in {page}"));
    let order = [
        "id=\"L1\"",
        "<svg",
        "id=\"RT-OBJ-store\"",
        "<mark><i>5</i>",
        "It reads <a href=\"#RT-OBJ-store\">",
        "id=\"B1\"",
    ];
    assert!(order.map(at).is_sorted());
    contains(&page, "<del>always</del><ins>sometimes</ins>");
    for markup in ["<script", "<img", "<iframe", "href=\"javascript", "href=\"http", "\x1b", "<style>*"] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn a_page_says_what_it_lacks() {
    let stage = Stage::new();
    stage.run(&stage.small_workflow(), &["--worker", "verify=manual"]).exits(3);
    stage.correx(&["html"]).exits(0).says("Not accepted");
    stage.correx(&["resume", "--worker", WORKER]).exits(0);
    stage.correx(&["publish", "--no-history"]).exits(0);
    stage.correx(&["html", "correx/r/v1", "-o", "../page.html"]).exits(0);
    for text in ["published without its history", "<mark><i>5</i>"] {
        contains(&read(stage.path("page.html")), text);
    }
}

/// Loads the page in frames, since it allows no script of its own, and prints what each came to.
const INSPECTOR: &str = r##"<iframe src="page.html" style="width:1100px"></iframe>
<iframe src="page.html" style="width:360px;color-scheme:dark"></iframe>
<script>onload = () => document.body.textContent = [...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, root = page.documentElement;
  const dangling = [...page.querySelectorAll("[href]")].filter(a => !page.getElementById(a.getAttribute("href").slice(1)));
  const [quote, source] = [...page.querySelector("figure .sides").children].map(it => it.getBoundingClientRect().top);
  return `${page.title} foreign=${page.querySelectorAll("script,img,iframe,body style").length} dangling=${dangling.length}` +
    ` overflow=${root.scrollWidth > root.clientWidth} beside=${quote == source} ${getComputedStyle(page.body).backgroundColor}`;
}).join("\n")</script>"##;

#[test]
#[ignore = "needs chromium"]
fn in_a_browser_it_fits_and_its_links_lead_somewhere() {
    let stage = hostile_run();
    stage.correx(&["html", "-o", "../page.html"]).exits(0);
    write(stage.path("inspector.html"), INSPECTOR);
    let mut arguments =
        vec!["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"];
    arguments.extend([
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        "--dump-dom",
    ]);
    // Chromium will not start as root with its sandbox.
    arguments.extend((finish(&mut stage.command("id", &["-u"])).stdout == "0\n").then_some("--no-sandbox"));
    finish(stage.command("chromium", &arguments).arg(stage.path("inspector.html")))
        .says("r foreign=0 dangling=0 overflow=false beside=true rgb(255, 255, 255)")
        .says("r foreign=0 dangling=0 overflow=false beside=false rgb(13, 17, 23)");
}
