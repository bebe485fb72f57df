# The capability `trust`.
- name: Trust the project with a key
  requires: is_key
  key: {file: <file>, path: <path>, value: <value>}
  when: [trust_projects and project, <when>]

- name: Add the project to the list of trusted ones
  requires: is_item
  item: {file: <file>, path: <path>, value: "{{ project }}"}
  when: [trust_projects and project, <when>]

- name: Report that trust is pending
  requires: is_trusted
  waits: >-
    {{ agent }} waits for the user to trust this project before it loads the project's servers;
    dswr_trust_projects records that trust
  code: trust-pending
  when: [project and not trust_projects, <when>, not (<is_trusted>)]

# A note, because `verify` could never pass a `waits` task if the agent does not document where it stores trust.
- name: Report that only the user can grant trust
  requires: is_manual
  note: "{{ agent }} may ask the user to trust this project or approve its servers; dswr can neither do nor detect that"
  code: trust-manual
  when: project and servers
