//! Games that release 0.2.0 saved still open, and go on as they did there. Never change the files
//! under `stored/`: that release wrote them, and played each game on with its first legal swap.

use candymill_game::{Game, GameBatch, Level, Swap};
use serde_json::{Value, json};

fn level(json: &Value) -> Level {
    json.to_string().parse().unwrap()
}

#[test]
fn saved_games_go_on_as_they_did() {
    let cases = Vec::from_iter(include_str!("stored/games-0.2.ndjson").lines());
    assert_eq!(cases.len(), 5);
    for case in cases {
        let case: Value = serde_json::from_str(case).unwrap();
        let mut game = Game::restore(&level(&case["level"]), &case["saved"].to_string()).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&game.save()).unwrap(), case["saved"]);
        let mut crushed = Vec::new();
        while !game.is_over() {
            crushed.push(game.play(game.swaps()[0]).unwrap().crushed);
        }
        assert_eq!(json!([crushed, game.to_rows()]), json!([case["crushed"], case["last_board"]]));
    }
}

#[test]
fn a_saved_batch_goes_on_into_later_episodes() {
    let case: Value = serde_json::from_str(include_str!("stored/batch-0.2.json")).unwrap();
    let levels = Vec::from_iter(case["levels"].as_array().unwrap().iter().map(level));
    let mut batch = GameBatch::restore(&levels, &case["saved"].to_string()).unwrap();
    let first_swap = |game: &Game| game.swaps().first().copied().unwrap_or(Swap::down(0, 0));
    let gains = (0..20).map(|_| {
        let swaps = Vec::from_iter(batch.games().iter().map(first_swap));
        batch.step(swaps).unwrap().iter().map(|made| made.gain).sum::<u32>()
    });
    assert_eq!(Value::from_iter(gains), case["gains"]);
}
