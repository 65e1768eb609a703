# The lock, the guard of users' files and the fork server. None of them changes a result.

from graphmill.pipeline.session import Session

SESSION = Session(remove_stale=STUDIES["results"].config.remove_stale)


onstart:
    SESSION.start(workflow.dag.jobs, workflow.dag.needrun_jobs())


onsuccess:
    SESSION.finish(is_success=True)


onerror:
    SESSION.finish(is_success=False)
