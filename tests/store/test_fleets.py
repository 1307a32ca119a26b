"""Finding the models of many units, and deleting all that one job left."""

import pytest
from sqlalchemy import func, select

from narxis.store import tables
from narxis.store.endings import Ending
from narxis.store.errors import InUse
from narxis.store.models import ModelFilter
from narxis.store.paging import Window
from tests.service_support import small_result, submission, table, with_runners_up


def judged(*verdicts):
    [equation] = (result := with_runners_up(small_result())).equations
    validations = [
        one and equation.validation.model_copy(update={"verdict": one}) for one in verdicts
    ]
    equations = [equation.model_copy(update={"validation": one}) for one in validations]
    return result.model_copy(update={"equations": equations})


def finished(store, verdicts=("good",), owner="ann", **more):
    job = store.jobs.submit(submission(owner=owner, **more))
    store.leases.finish(store.leases.claim("short"), Ending.of_job(judged(*verdicts)))
    return store.jobs.get(owner, job.id)


def ids(store, **filters):
    return [one.id for one in store.models.page("ann", ModelFilter(**filters), Window(99)).items]


def test_models_are_listed_by_every_fact_of_their_origin(store):
    first = finished(store, labels={"unit": "7", "site": "a"})
    second = finished(store, ["good", "poor", "fair"], labels={"unit": "8", "site": "a"})
    refit = finished(store, [None], refit_of=first.model_id)
    theirs = finished(store, owner="bob", labels={"unit": "7"})

    assert ids(store, runner_up=False) == [refit.model_id, second.model_id, first.model_id]
    assert ids(store, verdict="poor") == [second.model_id]
    assert ids(store, parent_id=first.model_id) == ids(store, job_id=refit.id)
    chosen, *others = ids(store, labels=(("site", "a"), ("unit", "7")))
    assert (chosen, len(others)) == (first.model_id, 2)
    assert ids(store, job_id=first.id, runner_up=True) == others
    assert ids(store, job_id=theirs.id) == []


def test_pages_of_a_label_hold_each_model_once(store):
    for unit in "7878":
        finished(store, labels={"unit": unit})
    wanted = ModelFilter(labels=(("unit", "7"),))
    first = store.models.page("ann", wanted, Window(4))
    last = store.models.page("ann", wanted, Window(4, first.next_cursor))
    assert [one.id for one in first.items + last.items] == ids(store, labels=wanted.labels)
    assert (len(last.items), last.next_cursor) == (2, None)


def test_a_model_keeps_its_origin_when_its_job_is_gone(store):
    job = finished(store, labels={"unit": "7"})
    store.jobs.delete("ann", job.id)
    model = store.models.summary("ann", job.model_id)
    assert (model.job_id, model.labels, model.verdict) == (job.id, {"unit": "7"}, "good")


def test_a_cascade_takes_the_models_and_only_the_data_that_no_other_job_names(store):
    own, shared = (store.datasets.add("ann", table(), None) for _ in range(2))
    job = finished(store, dataset_ids=[own.id, shared.id], labels={"unit": "7"})
    other = store.jobs.submit(submission(dataset_ids=[shared.id]))
    with pytest.raises(InUse):
        store.jobs.delete("ann", other.id, cascade=True)
    store.jobs.delete("ann", job.id, cascade=True)
    assert ids(store) == []
    assert store.datasets.page("ann", Window(9)).items == [shared]

    store.jobs.cancel("ann", other.id)
    store.jobs.delete("ann", other.id, cascade=True)
    assert store.database.row(select(tables.owners.c.stored_bytes))[0] == 0
    for emptied in (tables.datasets, tables.chunks, tables.model_labels):
        assert store.database.row(select(func.count()).select_from(emptied))[0] == 0
