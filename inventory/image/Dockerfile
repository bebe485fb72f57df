# From the root of dswr's repository:
#   docker build -f inventory/image/Dockerfile -t agents .
#   docker run -it -e DEEPSEEK_API_KEY agents
FROM python:3.15-slim
RUN useradd --create-home --shell /bin/bash dev

# The converge installs the server under /home/dev, so this copy of dswr is removed afterward.
COPY . /tmp/src
RUN python -m venv /tmp/venv \
 && /tmp/venv/bin/pip install --no-cache-dir /tmp/src \
 && /tmp/venv/bin/dswr converge /tmp/src/inventory/image/image.yml \
 && rm -rf /tmp/venv

# Install the agents here.
USER dev
WORKDIR /home/dev
CMD ["bash"]
