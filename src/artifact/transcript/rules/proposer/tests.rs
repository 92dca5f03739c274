use super::*;
use crate::artifact::transcript::rules::edit::{TextEdit, spliced};
use crate::artifact::transcript::rules::validation::occurrences;

const GLOSSARY: &str = "terms:
- York
- Songstuff
- Songstuff Radio
- {name: Sean, misheard: shawn}
- {name: Mira Vale, misheard: [Mira, mirror veil]}
- {name: 東京タワー, misheard: 東京多和}
- NovaTech
- Grafana
- Ilse Brandvold
- R&D
- C#
- José
- Eric
- Maria
- Austria
- LinkedIn
- Salesforce
- HubSpot
- Monro
- Descript
- Capital Markets
- Jürgen Müller
- Wei Chen
- Mateo Salinas
- Patreon
- Riverside
- Kubernetes
- Orlo Growth Initiatives
";

fn corrected(text: &str) -> String {
    let proposals = Proposer::new(Glossary::parse(GLOSSARY).unwrap()).unwrap().propose(1, text, false);
    let edit = |proposal: Proposal| TextEdit {
        span: occurrences(text, &proposal.original_text).remove(proposal.occurrence.unwrap_or(1) - 1),
        text: proposal.corrected_text,
    };
    let confident = proposals.into_iter().filter(|proposal| proposal.confidence >= 0.7);
    spliced(text, &confident.map(edit).collect::<Vec<_>>())
}

#[test]
fn mishearings_case_spacing_and_near_misses_are_mended_once() {
    for (heard, right) in [
        ("Ask Shawn, then shawn again.", "Ask Sean, then Sean again."),
        ("We met mirror veil's team.", "We met Mira Vale's team."),
        ("At nova tech and novatech.", "At NovaTech and NovaTech."),
        ("It is in Graphana's menu.", "It is in Grafana's menu."),
        ("Thanks to Ilse Brandvolt for R and D.", "Thanks to Ilse Brandvold for R&D."),
        ("We run two Grafannas.", "We run two Grafanas."),
        ("Ilse Brandvolt'll come.", "Ilse Brandvold'll come."),
        ("ASK MIRROR VEIL ABOUT GRAFANNA", "ASK MIRA VALE ABOUT GRAFANA"),
        ("[Applause] McDONALD MET MIRROR VEIL", "[Applause] McDONALD MET MIRA VALE"),
        ("Ask Jose about c#.", "Ask José about C#."),
        ("昨日東京多和に行った", "昨日東京タワーに行った"),
    ] {
        assert_eq!(corrected(heard), right);
        assert_eq!(corrected(right), right, "a second run changes nothing");
    }
}

#[test]
fn ordinary_words_and_parts_of_names_are_left_alone() {
    for text in [
        "That will work. Work is what I mean.",
        "She wore a shawl, and paid in rand.",
        "The Song was on Songstuff, and Ilse liked it.",
        "Mira Vale said so.",
        "The capital markets and the capital market.",
        "Two Grafanas ran.",
        "They met Marilyn Monroe.",
        "We use Brandfolder and grafton here.",
        "Net sales for the year were a hot spot, in a non-descript way.",
        "Robert Brandvolt met Brandvolt the Great.",
        "De grafiken zijn nieuwe versies van onze graphana.",
        "Vitamin C is linked in a way.",
        "Ask Erica, Mario and an Austrian in Australia.",
        "See grafana.com or write to me@novatech.",
        "Then Miller asked Matty about Patton.",
        "In River City, the Gubru and the rest met.",
        "Mark Eichin met George Miller.",
        "Wen Chen met Wei Cheng.",
        "Our Orlow Growth initiative.",
    ] {
        assert_eq!(corrected(text), text);
    }
    assert_eq!(corrected("Ask Ms Brandvolt."), "Ask Ms Brandvold.");
}
