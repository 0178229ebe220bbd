use std::fs::read_to_string;
use std::path::PathBuf;

use rankwright_topology::Fabric;

#[test]
#[ignore = "needs RANKWRIGHT_CORPUS"]
fn real_files_give_their_known_counts() {
    let folder =
        PathBuf::from(std::env::var_os("RANKWRIGHT_CORPUS").unwrap()).join("order/samples");
    let read = |name: &str| {
        Fabric::parse(&read_to_string(folder.join(name)).unwrap())
            .into_result()
            .unwrap()
    };
    for row in read_to_string(folder.join("index.tsv"))
        .unwrap()
        .lines()
        .skip(1)
    {
        let cells: Vec<&str> = row.split('\t').collect();
        let fabric = read(cells[0]);
        assert_eq!(
            [fabric.host_count(), fabric.leaf_count()].map(|count| count.to_string()),
            cells[6..8],
            "{}",
            cells[0]
        );
    }
    assert_eq!(read("ib-dgx-rails.txt").groups(0).len(), 8);
}
