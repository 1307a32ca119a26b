import pytest


def joined(server, files, status=201):
    ids = [
        server.http.post("/v1/datasets", params={"filename": name}, content=text).json()["id"]
        for name, text in files
    ]
    reply = server.http.post("/web/joined", params={"dataset": ids})
    assert reply.status_code == status, reply.text
    return reply.json()


def test_only_a_name_that_is_in_several_files_takes_that_of_its_file(server):
    files = [("a.csv", "u,y\n1,5\n3,2\n0,7\n"), ("b.csv", "y\n4\n1\n6\n")]
    assert [column["name"] for column in joined(server, files)["columns"]] == ["u", "a y", "b"]


def test_files_with_stamps_are_joined_by_time(server):
    files = [("u.csv", "time,u\n0,1\n2,5\n4,3\n"), ("y.csv", "time,y\n2,7\n4,1\n6,2\n")]
    dataset = joined(server, files)
    assert (dataset["rows"], dataset["sample_period"]) == (4, 2)
    columns = [(one["name"], one["role"], one["missing"]) for one in dataset["columns"]]
    assert columns == [("time", "time", 0), ("u", "signal", 1), ("y", "signal", 1)]


@pytest.mark.parametrize(
    ("name", "words"), [("a.txt", "Rename one file"), ("b" * 300, "cannot be named")]
)
def test_files_that_give_no_usable_names_are_refused(server, name, words):
    files = [("a.csv", "1\n5\n2\n"), (name, "4\n1\n6\n")]
    assert words in joined(server, files, 422)["detail"]
