namespace: dswr
name: toolkit
version: 0.2.0
readme: README.md
authors: [The dswr developers]
description: Converge coding agents with dswr in one Ansible task.
license: [MIT]
