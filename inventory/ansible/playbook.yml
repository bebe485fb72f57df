# ansible-galaxy collection install ./collection
# ansible-playbook -i inventory/fleet.yml inventory/ansible/playbook.yml --check --diff
- name: Converge the coding agents
  hosts: all
  gather_facts: false
  tasks:
    - name: Converge
      dswr.toolkit.converge:
