// The job that is being set up on each dataset, which outlives a reload.

const key = (datasetId) => `narxis.draft.${datasetId}`;

/** A draft is a job's request in the making. Its `data` and `test_data` are lists, and `data[0]` is this dataset. */
export function draftOf(datasetId) {
  return JSON.parse(sessionStorage.getItem(key(datasetId))) ?? {};
}

export function keepDraft(datasetId, changes) {
  sessionStorage.setItem(key(datasetId), JSON.stringify({ ...draftOf(datasetId), ...changes }));
}

export function replaceDraft(datasetId, request) {
  sessionStorage.removeItem(key(datasetId));
  keepDraft(datasetId, request);
}
