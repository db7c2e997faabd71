"""Whatever a list shows as a name, a command takes."""

from watchbill.features.workers import table


def called(shop, task, name):
    with shop.context() as ctx:
        table.change_worker(ctx.db, task["holder"], name=name)


def test_an_item_is_found_by_its_worker_and_a_task_by_its_ticket(shop):
    task, other = shop.task(), shop.task()
    assert "fits several items" in shop.refusal("item", "show", "hand")

    start = other["id"][-8:-2]  # A whole name beats the start of a suffix.
    called(shop, task, start)
    for name in (start, task["holder"]):
        assert shop.do("item", "show", name)["id"] == task["id"]
    shop.do("item", "link", start, "tracks", "jira:API-7")
    assert shop.do("item", "show", "api-7")["id"] == "jira:API-7"
    assert shop.do("task", "stop", "API-7")["id"] == task["id"]

    called(shop, task, other["id"][-8:])  # But never a whole suffix.
    assert shop.do("item", "show", other["id"][-8:])["id"] == other["id"]


def test_an_entry_is_found_by_its_name_but_decided_only_by_its_id(shop):
    task = shop.task()
    shop.commit(task["worktree"], "hello.txt", "Hello.\n")
    entry = shop.reported(task)

    for name in (entry["name"], task["id"]):
        assert shop.do("inbox", name)["id"] == entry["id"]
        assert f"give {entry['id']}" in shop.refusal("approve", name)
    assert shop.do("snooze", entry["name"], "tomorrow", "9am")["id"] == entry["id"]
    assert shop.do("inbox") == []
    shop.do("unmute", entry["name"])
    assert [each["id"] for each in shop.do("inbox")] == [entry["id"]]


def test_a_pr_is_found_as_github_writes_it(shop):
    for each in ("review:acme/api#2", "mypr:acme/api#3", "mypr:other/api#3"):
        shop.do("item", "add", each)

    for name in ("api#2", "Acme/API#2", "https://github.example/acme/api/pull/2/files"):
        assert shop.do("item", "show", name)["id"] == "review:acme/api#2"
    assert "mypr:other/api#3" in shop.refusal("item", "show", "api#3")
    assert "There is no item" in shop.refusal("item", "show", "pi#2")
