"""Whole deployments among the things that real ones stand beside."""

from concurrent.futures import ThreadPoolExecutor

import redis

from testbed.backends import Redis, behind_pgbouncer, self_signed
from testbed.server import production
from tests.conftest import SMALL
from tests.programs import require
from tests.service_support import small_job


def test_jobs_run_through_a_pooler_and_tls_and_leave_another_celerys_broker_alone(
    postgres, pgbouncer_installed, redis_url, tmp_path
):
    require("openssl")
    certificate = self_signed(tmp_path)
    names = ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND")
    foreign = {f"CELERY_{name}": redis_url for name in names} | {"CELERY_LOADER": "not.here:Loader"}
    with (
        behind_pgbouncer(postgres, connections=2) as database,
        Redis(certificate) as broker,
        production(
            NARXIS_DATABASE_URL=database,
            NARXIS_BROKER_URL=broker.url,
            NARXIS_CA_FILE=certificate.file,
            **SMALL,
            **foreign,
        ) as service,
        ThreadPoolExecutor(4) as clients,
    ):
        results = list(clients.map(service.run, [small_job()] * 12))
        assert len({result["model_id"] for result in results}) == 12
        assert service.http.get("/readyz").json()["status"] == "ready"
    with redis.Redis.from_url(redis_url) as other:
        assert not {"cmdstat_llen", "cmdstat_brpop"} & set(other.info("commandstats"))
