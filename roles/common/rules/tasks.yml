# The capability `rules`.
- name: Refuse rules if the role cannot write them
  requires: is_missing
  refuse: >-
    the role of {{ agent }} does not declare
    rules{{ '' if item.part else ', which the preferred and forced tiers need; use optional' }}
  code: capability-missing
  loop: rules

- name: Write each rule as a block
  requires: is_block
  block: {file: <file>, block: "{{ item.name }}", text: <text>}
  loop: <loop>

- name: Write each rule as a file
  requires: is_directory
  file: {file: <file>, name: "dswr-{{ item.name }}<suffix><extension>", text: <text>}
  loop: <loop>
