# For `--sdm conda`: jobs with a GPU. It does not hold leafwise: a job imports the copy that
# started the run. The versions are those of constraints.txt, but for torch.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - torch==2.10.0  # PyPI's last build for CUDA 12; later ones need a CUDA 13 driver
      - causal-learn==0.1.4.8
      - charset-normalizer==3.5.3
      - filelock==4.7.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - networkx==3.6.1
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pgmpy==1.1.2
      - platformdirs==4.16.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyreadstat==1.3.9
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - reportlab==5.2.0
      - rich==15.0.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - threadpoolctl==3.8.0
